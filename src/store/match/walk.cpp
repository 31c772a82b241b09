#include "store/match/walk.h"

#include <future>
#include <set>

#include "store/match/matcher.h"
#include "store/match/relay.h"
#include "store/parallel.h"

namespace parallax::match {
namespace {

constexpr std::size_t kBatchSteps = 2048;

/// Lets the rank that is furthest behind run until it needs news of another. Its first exit needs
/// no news, because every earlier entry of the run has then been seen. If a message has still not
/// been sent by then, a clock is wrong or the send is not in the run: the rank is parked to see
/// which.
class Walker {
 public:
  Walker(const Run& run, const WalkOptions& options)
      : repairs_(options.repair_clocks),
        // Ranks that read one clock differ by no more than the rounding of their readings.
        patience_(run.clock_ids.size() == 1 && run.clock_ids.front() != 0 ? 20'000 : kMaxTime),
        turn_length_(std::clamp<Rank>((1 << 16) / std::max(1, run.ranks()), 4, 256)),
        reader_(run),
        matcher_(run, reader_, out_, options.on_message),
        entered_at_(run.threads.size()) {
    ranks_.reserve(run.processes.size());
    for (Rank rank = 0; rank < run.ranks(); ++rank) {
      ranks_.push_back({{run, rank, reader_}});
      if (!ranks_.back().calls.done()) schedule(rank);
    }
  }

  /// Makes the next batch. Returns false at the end.
  bool fill(Batch& batch) {
    constexpr std::size_t kTooManyInFlight = std::size_t{1} << 18;
    while (out_.batch.steps.size() < kBatchSteps && !(queue_.empty() && parked_.empty())) {
      if (!parked_.empty() &&
          (queue_.empty() || parked_.begin()->first + patience_ < queue_.front().order / 2 ||
           out_.slots_in_use() > kTooManyInFlight)) {
        const Rank rank = parked_.begin()->second;
        unpark(rank);
        take_turn(rank, true);
        continue;
      }
      const Rank rank = queue_.front().rank;
      std::ranges::pop_heap(queue_, Later());
      queue_.pop_back();
      take_turn(rank, false);
    }
    out_.hand_over(batch);
    return !batch.steps.empty();
  }

  WalkResult finish() {
    std::vector<Blocked> blocked = matcher_.blocked();
    return {matcher_.close(), repair_, std::move(blocked)};
  }

 private:
  struct RankState {
    RankCalls calls;
    Nanos shift = 0;
    bool parked = false;

    Nanos time() const { return calls.time() + shift; }
    /// At equal times, entries come before exits.
    Nanos order() const { return 2 * time() + (calls.inside() ? 1 : 0); }
  };
  struct Turn {
    Nanos order;
    Rank rank;
  };
  struct Later {
    bool operator()(const Turn& one, const Turn& other) const { return one.order > other.order; }
  };

  void schedule(Rank rank) {
    queue_.push_back({ranks_[rank].order(), rank});
    std::ranges::push_heap(queue_, Later());
  }

  void unpark(Rank rank) {
    ranks_[rank].parked = false;
    parked_.erase({ranks_[rank].time(), rank});
  }

  void take_turn(Rank rank, bool gives_up) {
    RankState& state = ranks_[rank];
    bool just_entered = false;
    for (Rank calls = 0; !state.calls.done(); state.calls.advance()) {
      if (!state.calls.inside()) {
        if (++calls > turn_length_) return schedule(rank);
        enter(rank, state);
        just_entered = true;
        continue;
      }
      const Call& call = state.calls.call();
      const Matcher::Readiness readiness = matcher_.readiness(rank, call, state.time());
      if (readiness != Matcher::Readiness::ready && !gives_up) {
        if (!queue_.empty() && queue_.front().order < state.order()) return schedule(rank);
        if (readiness == Matcher::Readiness::overdue) {
          state.parked = true;
          parked_.emplace(state.time(), rank);
          return;
        }
      }
      leave(rank, state, just_entered && out_.batch.steps.back().call.thread == call.thread);
      gives_up = just_entered = false;
    }
    matcher_.end_rank(rank);
  }

  void enter(Rank rank, RankState& state) {
    const Call& call = state.calls.call();
    const Nanos time = entered_at_[call.thread] = state.time();
    const std::size_t marks = out_.batch.marks.size();
    matcher_.enter(rank, call, state.calls.parts(), time, parked_.empty() ? nullptr : &woken_);
    Step& step = out_.batch.steps.emplace_back(call);
    step.call.span.begin = time;
    step.marks = static_cast<std::uint32_t>(out_.batch.marks.size() - marks);
    step.enters = true;
    for (const Rank other : woken_) {
      if (!ranks_[other].parked) continue;
      unpark(other);
      schedule(other);
    }
    woken_.clear();
  }

  void leave(Rank rank, RankState& state, bool shares_step) {
    const Call& call = state.calls.call();
    Batch& batch = out_.batch;
    const std::size_t first_edge = batch.edges.size();
    Nanos exit = state.time();
    matcher_.leave(rank, call, exit);
    Nanos earliest = exit;
    for (Edge& edge : std::span(batch.edges).subspan(first_edge)) {
      if (edge.slot == kNoSlot || edge.time <= exit) continue;
      if (edge.time - exit <= patience_) {
        earliest = std::max(earliest, edge.time);
      } else {
        edge = {.kind = edge.kind, .pattern = edge.pattern, .bytes = edge.bytes};
      }
    }
    if (earliest > exit) {
      ++repair_.violations;
      repair_.largest_shift = std::max(repair_.largest_shift, state.shift + earliest - exit);
    }
    if (repairs_) {
      state.shift += earliest - exit;
      exit = earliest;
    }
    if (!shares_step) batch.steps.emplace_back(call);
    Step& step = batch.steps.back();
    step.call.span = {entered_at_[call.thread], exit};
    step.edges = static_cast<std::uint32_t>(batch.edges.size() - first_edge);
    step.leaves = true;
  }

  bool repairs_;
  Nanos patience_;
  Rank turn_length_;  ///< in calls; it bounds how far a rank runs ahead
  SliceReader reader_;
  BatchWriter out_;
  Matcher matcher_;
  std::vector<RankState> ranks_;
  std::vector<Nanos> entered_at_;  ///< by thread
  std::vector<Turn> queue_;
  std::set<std::pair<Nanos, Rank>> parked_;
  std::vector<Rank> woken_;
  ClockRepair repair_;
};

WalkResult walk_alone(const Run& run, const WalkOptions& options) {
  Walker walker(run, options);
  for (Batch batch; walker.fill(batch);) {
    for (const BatchReader& reader : options.readers) reader(batch);
  }
  return walker.finish();
}

WalkResult walk_beside_readers(const Run& run, const WalkOptions& options) {
  using Closer = std::unique_ptr<Relay, decltype([](Relay* relay) { relay->close(); })>;
  Relay relay;
  std::future<WalkResult> result = std::async(std::launch::async, [&] {
    const Closer closer(&relay);
    Walker walker(run, options);
    // The relay's memory was last in the reader's cache. One copy fetches it far faster than
    // scattered writes do, above all where the two cores share no cache.
    Batch own;
    for (Batch* shared = nullptr; walker.fill(own) && (shared = relay.to_fill()) != nullptr;) {
      *shared = own;
      relay.filled();
    }
    return walker.finish();
  });
  const Closer closer(&relay);
  const bool spare_workers = worker_count() > 2;
  for (; const Batch* batch = relay.to_read(); relay.read()) {
    if (spare_workers) {
      parallel_for(options.readers.size(),
                   [&](std::size_t index) { options.readers[index](*batch); });
    } else {
      for (const BatchReader& reader : options.readers) reader(*batch);
    }
  }
  return result.get();
}

}  // namespace

WalkResult walk(const Run& run, const WalkOptions& options) {
  const bool alone = options.readers.empty() || worker_count() == 1;
  WalkResult result = alone ? walk_alone(run, options) : walk_beside_readers(run, options);
  if (run.unrecorded.partners || !std::ranges::all_of(run.processes, &Process::recorded) ||
      !std::ranges::all_of(run.threads, [](const Thread& one) { return one.holes.empty(); })) {
    result.unmatched.reset();
  }
  return result;
}

}  // namespace parallax::match

namespace parallax {

void for_each_message(const Run& run, const std::function<void(const MatchedMessage&)>& visit) {
  match::walk(run, {.repair_clocks = false, .on_message = visit});
}

}  // namespace parallax
