#include "store/match/walk.h"

#include <future>
#include <utility>

#include "store/match/matcher.h"
#include "store/match/relay.h"
#include "store/parallel.h"

namespace parallax::match {
namespace {

constexpr std::size_t kBatchSteps = 2048;

/// Gives ranks turns. In its turn a rank runs until it needs news of another.
class Walker {
 public:
  Walker(const Run& run, const WalkOptions& options)
      : repairs_(options.repair_clocks),
        // Ranks that read one clock differ by no more than the rounding of their readings.
        patience_(run.clock_ids.size() == 1 && run.clock_ids.front() != 0 ? 20'000 : kMaxTime),
        turn_length_(std::clamp<Rank>((1 << 16) / std::max(1, run.ranks()), 16, 256)),
        looks_ahead_(run.ranks() > 1000),
        source_(run),
        scheduler_(run.ranks(), patience_),
        matcher_(run, source_, scheduler_, out_, options.on_message),
        entered_at_(run.threads.size()) {
    ranks_.reserve(run.processes.size());
    for (Rank rank = 0; rank < run.ranks(); ++rank) {
      const RankState& state = ranks_.emplace_back(RankState{{run, rank, source_}});
      if (!state.calls.done()) scheduler_.add(rank, state.time());
    }
  }

  /// Makes the next batch. Returns false at the end.
  [[gnu::flatten]] bool fill(Batch& batch) {
    while (out_.batch.steps.size() < kBatchSteps) {
      const Turn turn = scheduler_.next(out_.slots_in_use());
      if (turn.rank == kNoRank) break;
      if (looks_ahead_) look_ahead(turn.rank);
      take(turn);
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

    Nanos time() const { return calls.time() + shift; }
  };

  /// Dependencies among neighbours make the turns sweep through the ranks as a wave. This fetches
  /// the state of those that it will reach next.
  void look_ahead(Rank rank) {
    constexpr Rank kWidth = 8;  // of the wave
    if (std::abs(rank - front_) < kWidth) return;
    const Rank step = rank > front_ ? 1 : -1;
    const bool has_jumped = std::abs(rank - front_) > 2 * kWidth;
    const Rank from = std::exchange(front_, rank - step * (kWidth - 1));
    if (has_jumped) return;
    const auto exists = [this](Rank other) { return other >= 0 && other < std::ssize(ranks_); };
    for (Rank passed = from; passed != front_; passed += step) {
      if (const Rank far = passed + step * 3 * kWidth; exists(far))
        ranks_[far].calls.prefetch_state();
      if (const Rank near = passed + step * 2 * kWidth; exists(near)) {
        ranks_[near].calls.prefetch_rows();
        matcher_.prefetch(near, ranks_[near].calls.done() ? 0 : ranks_[near].calls.call().thread);
      }
    }
  }

  void take(Turn turn) {
    const Rank rank = turn.rank;
    RankState& state = ranks_[rank];
    bool just_entered = false;
    for (Rank calls = 0; !state.calls.done(); state.calls.advance(), turn.right = Right::none) {
      if (!state.calls.inside()) {
        if (++calls > turn_length_) return scheduler_.pause(rank, state.time());
        enter(rank, state);
        just_entered = true;
        continue;
      }
      const Call& call = state.calls.call();
      const Matcher::Readiness readiness = matcher_.readiness(rank, call, state.time());
      if (readiness != Matcher::Readiness::ready && turn.right != Right::gives_up) {
        if (turn.right == Right::none) return scheduler_.block(rank, state.time());
        if (readiness == Matcher::Readiness::overdue) return scheduler_.park(rank);
      }
      leave(rank, state, just_entered && out_.batch.steps.back().thread == call.thread);
      just_entered = false;
    }
    matcher_.end_rank(rank);
    scheduler_.end(rank);
  }

  void enter(Rank rank, RankState& state) {
    const Call& call = state.calls.call();
    const Nanos time = entered_at_[call.thread] = state.time();
    const std::size_t marks = out_.batch.marks.size();
    matcher_.enter(rank, call, state.calls.parts(), time);
    Step& step = out_.add_step(call);
    step.span = {time, call.span.end};
    step.marks = static_cast<std::uint32_t>(out_.batch.marks.size() - marks);
    step.enters = true;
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
    Step& step = shares_step ? batch.steps.back() : out_.add_step(call);
    step.span = {entered_at_[call.thread], exit};
    step.edges = static_cast<std::uint32_t>(batch.edges.size() - first_edge);
    step.leaves = true;
  }

  bool repairs_;
  Nanos patience_;
  Rank turn_length_;  ///< in calls; it bounds how far a rank runs ahead
  bool looks_ahead_;  ///< the ranks' state does not fit the cache
  Rank front_ = 0;    ///< the rank that the wave of turns has reached
  CallSource source_;
  BatchWriter out_;
  Scheduler scheduler_;
  Matcher matcher_;
  std::vector<RankState> ranks_;
  std::vector<Nanos> entered_at_;  ///< by thread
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
