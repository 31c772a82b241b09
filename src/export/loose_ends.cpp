#include "export/loose_ends.h"

#include <tsl/robin_map.h>

#include <atomic>
#include <deque>
#include <mutex>
#include <queue>

#include "export/walk.h"
#include "store/parallel.h"

namespace parallax::exporting {
namespace {

/// One side of a series of operations that pair up in order.
struct End {
  std::uint64_t channel = 0;
  std::int64_t sign = 0;  ///< 1 for sends, -1 for receives, 0 for collectives

  std::uint64_t key(Rank rank) const { return mix(mix(channel, sign), rank); }
};

std::optional<End> end_of(const Part& part, Rank rank) {
  if (part.kind == PartKind::collective) {
    return part.tag > 1 ? std::optional(End{mix(0, part.comm), 0}) : std::nullopt;
  }
  const bool sends = part.kind == PartKind::send;
  const bool receives = part.kind == PartKind::receive || part.kind == PartKind::released;
  if (part.peer < 0 || (!sends && !receives)) return std::nullopt;
  const std::uint64_t ranks = sends ? mix(rank, part.peer) : mix(part.peer, rank);
  return End{mix(mix(ranks, part.comm), part.tag), sends ? 1 : -1};
}

struct Counts {
  std::uint64_t before = 0;
  std::uint64_t inside = 0;
  std::uint64_t after = 0;
};

/// Calls `visit(end, rank, counts)`, from several threads, for all that the selected ranks did.
template <class Visit>
void count_ends(const Selection& selection, Visit visit) {
  const Span window = selection.window();
  parallel_for(selection.threads().size(), [&](std::size_t index) {
    const Thread& thread = *selection.threads()[index];
    const auto add = [&](const Part& part, const Counts& counts) {
      const std::optional<End> end = end_of(part, thread.rank);
      if (end && (end->sign == 0 || selection.position(part.peer) >= 0)) {
        visit(*end, thread.rank, counts);
      }
    };
    for (const Part& skipped : thread.skipped.counts) add(skipped, {.before = skipped.bytes});
    ChunkReader reader(selection.run());
    CallChunk chunk;
    std::vector<Counts> counts;
    for (const ChunkRef& ref : thread.calls) {
      reader.read(thread, ref, chunk);
      counts.assign(chunk.ops.size(), {});
      for (std::size_t row = 0; row < chunk.rows(); ++row) {
        Counts& of_op = counts[chunk.op[row]];
        ++(chunk.end[row] < window.begin   ? of_op.before
           : chunk.begin[row] > window.end ? of_op.after
                                           : of_op.inside);
      }
      for (std::size_t op = 0; op < counts.size(); ++op) {
        for (const Part& part : chunk.parts_of(chunk.ops[op])) add(part, counts[op]);
      }
    }
  });
}

/// Knows, for each channel on which the window cuts something, which operations lie wholly inside.
class Channels {
 public:
  explicit Channels(const Selection& selection) {
    if (selection.run().unrecorded.partners) return;
    // A program may use a new tag for every message, so first rule out the channels whose sends
    // and receives agree, by summing hashes into a fixed number of buckets.
    constexpr int kBucketBits = 20;
    std::vector<std::atomic<std::uint64_t>> buckets(1 << kBucketBits);
    const auto bucket = [&](const End& end) -> auto& {
      return buckets[end.channel >> (64 - kBucketBits)];
    };
    count_ends(selection, [&](const End& end, Rank, const Counts& counts) {
      const std::uint64_t sum =
          mix(end.channel, 1) * counts.before + mix(end.channel, 2) * counts.inside;
      bucket(end) += sum * static_cast<std::uint64_t>(end.sign);
    });
    std::mutex mutex;
    count_ends(selection, [&](const End& end, Rank rank, const Counts& counts) {
      if (end.sign != 0 && bucket(end) == 0) return;
      const std::lock_guard lock(mutex);
      auto& [channel, sum] = ends_[end.key(rank)];
      channel = end.channel;
      sum = {sum.before + counts.before, sum.inside + counts.inside, sum.after + counts.after};
    });
    for (const auto& [key, end] : ends_) {
      const auto& [channel, counts] = end;
      Range& whole = whole_[channel];
      whole.first = std::max(whole.first, counts.before);
      if (counts.after != 0) whole.end = std::min(whole.end, counts.before + counts.inside);
    }
  }

  /// Whether the partner of `part` lies outside the window. `seen` belongs to the rank, and counts
  /// the operations that were asked about before.
  bool is_cut(Part part, Rank rank, tsl::robin_map<std::uint64_t, std::uint64_t>& seen) const {
    // A probe sees the message that the next receive takes.
    const bool probes = part.kind == PartKind::probe;
    if (probes) part.kind = PartKind::receive;
    const std::optional<End> end = end_of(part, rank);
    const auto found = end ? ends_.find(end->key(rank)) : ends_.end();
    if (found == ends_.end()) return false;
    std::uint64_t& earlier = seen[found->first];
    const std::uint64_t number = found->second.second.before + earlier;
    earlier += probes ? 0 : 1;
    const Range& whole = whole_.at(found->second.first);
    return number < whole.first || number >= whole.end;
  }

 private:
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t end = ~std::uint64_t{0};
  };
  tsl::robin_map<std::uint64_t, std::pair<std::uint64_t, Counts>> ends_;
  tsl::robin_map<std::uint64_t, Range> whole_;
};

bool completes(PartKind kind) {
  return kind == PartKind::send_done || kind == PartKind::receive || kind == PartKind::cancelled ||
         kind == PartKind::released || kind == PartKind::done;
}

/// Goes through a rank's calls in the order of time, across its threads.
void cut_rank(const Selection& selection, const Channels& channels, Rank rank,
              const LooseEnds& loose_ends, std::span<std::vector<LooseEnds::Cut>> cuts) {
  struct Cursor {
    CallWalk walk;
    const Step* step = nullptr;
    std::uint64_t part = 0;
  };
  ChunkReader reader(selection.run());
  std::deque<Cursor> cursors;
  using Entry = std::pair<Nanos, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> earliest;
  const auto advance = [&](std::size_t thread) {
    const Step*& step = cursors[thread].step;
    do step = cursors[thread].walk.next();
    while (step != nullptr && (step->parts.empty() || step->kind == Step::Kind::unfinished));
    if (step != nullptr) earliest.emplace(step->span.begin, thread);
  };
  for (const Thread& thread : selection.run().threads_of(rank)) {
    cursors.push_back({CallWalk(selection, thread, reader)});
    advance(thread.number);
  }

  tsl::robin_map<std::uint64_t, std::uint64_t> seen;
  tsl::robin_map<RequestId, std::pair<std::size_t, std::uint64_t>> starts;  // thread and part
  while (!earliest.empty()) {
    const std::size_t thread = earliest.top().second;
    earliest.pop();
    for (Part part : cursors[thread].step->parts) {
      LooseEnds::Cut cut{cursors[thread].part++, channels.is_cut(part, rank, seen)};
      if (part.request != kNoRequest && completes(part.kind)) {
        const auto start = starts.find(part.request);
        cut.lacks_start = start == starts.end();
        if (!cut.lacks_start) {
          // Left as it is, the posting would take the next message.
          if (cut.lacks_partner) cuts[start->second.first].push_back({start->second.second, true});
          starts.erase(start);
        }
      } else if (part.request != kNoRequest && part.kind != PartKind::awaited) {
        if (loose_ends.mend(part, cut)) starts[part.request] = {thread, cut.part};
      }
      if (cut.lacks_partner || cut.lacks_start) cuts[thread].push_back(cut);
    }
    advance(thread);
  }
  for (std::vector<LooseEnds::Cut>& of_thread : cuts.first(cursors.size())) {
    std::ranges::sort(of_thread, {}, &LooseEnds::Cut::part);
  }
}

}  // namespace

LooseEnds::LooseEnds(const Selection& selection, bool names_all_ranks)
    : selection_(selection),
      names_all_ranks_(names_all_ranks),
      cuts_(selection.run().threads.size()) {
  const bool starts_late = std::ranges::any_of(
      selection.threads(), [](const Thread* thread) { return !thread->skipped.counts.empty(); });
  if (selection.has_all_time() && selection.has_all_ranks() && !starts_late) return;
  const Channels channels(selection);
  parallel_for(selection.ranks().size(), [&](std::size_t index) {
    const Rank rank = selection.ranks()[index];
    const std::uint32_t first = selection.run().processes[rank].first_thread;
    cut_rank(selection, channels, rank, *this, std::span(cuts_).subspan(first));
  });
}

bool LooseEnds::mend(Part& part, Cut cut) const {
  if (cut.lacks_start) {
    if (part.kind != PartKind::receive) return false;
    part.request = kNoRequest;
  }
  const bool names_another = !names_all_ranks_ && part.kind != PartKind::joined && part.peer >= 0 &&
                             selection_.position(part.peer) == kNoRank;
  if (!cut.lacks_partner && !names_another) return true;
  part.peer = kNoRank;
  return part.kind != PartKind::collective && part.kind != PartKind::neighbour;
}

}  // namespace parallax::exporting
