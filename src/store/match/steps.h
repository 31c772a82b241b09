// A run's dependency graph, as a sequence in which every cause comes before its effects.
#pragma once

#include "store/match/thread_calls.h"

namespace parallax::match {

/// Names an entry into a call for as long as others may depend on it. An analysis keeps what it
/// knows at that moment in an array under this small number, which is reused later.
using Slot = std::uint32_t;
constexpr Slot kNoSlot = ~Slot{0};

/// In rising order. All who wait in one collective share one list of those who did not come.
using SharedRanks = std::shared_ptr<const std::vector<Rank>>;
inline SharedRanks share_ranks(std::vector<Rank> ranks) {
  return std::make_shared<const std::vector<Rank>>(std::move(ranks));
}

/// What a call starts when it is entered.
struct Mark {
  enum class Kind : std::uint8_t {
    send,
    post,
    arrival,  ///< at a collective
    opens,    ///< the first arrival: the slot stands for the latest of all arrivals
    joins,    ///< any other arrival, for the same slot
  };
  Kind kind = Kind::send;
  Slot slot = kNoSlot;
  std::uint64_t bytes = 0;
  Rank peer = kNoRank;  ///< of a send or a post
};

/// What a call completes before it returns, and the entry on another rank that this needed.
struct Edge {
  enum class Kind : std::uint8_t {
    receive,     ///< needs the send
    probe,       ///< likewise
    send,        ///< may need the posting of the receive
    collective,  ///< needs some or all arrivals
    one_sided,   ///< this and the next need nobody
    file,
  };
  Kind kind = Kind::receive;
  Pattern pattern = Pattern::barrier;
  /// MPI's rules make this call wait for that entry. Otherwise the entry merely came first.
  bool certain = false;
  Slot slot = kNoSlot;       ///< kNoSlot if it needed nothing, or the other side is not known
  Slot own_slot = kNoSlot;   ///< where this rank started the operation, if known
  std::uint32_t thread = 0;  ///< who made that entry
  Rank members = 2;
  Nanos time = 0;  ///< of that entry
  /// Until when the call waits by Scalasca's definitions, were it entered early enough.
  Nanos waits_until = -kMaxTime;
  std::uint64_t bytes = 0;
};

/// A call is entered, or left, or both. Its times are the repaired ones.
/// It is a Call in fewer bytes, because batches pass from one core to another.
struct Step {
  Span span;
  Nanos gap = 0;
  std::uint32_t thread = 0;
  RegionId region = kNoRegion;
  SiteId site = kUnknownSite;
  RegionId caller = kNoRegion;
  RegionId busiest = kNoRegion;
  std::uint32_t marks = 0;  ///< how many of the batch's next marks and edges are this step's
  std::uint32_t edges = 0;
  bool enters = false;
  bool leaves = false;
  bool unfinished = false;
  bool has_rest = false;  ///< the batch's next Rest is this step's
};

/// The parts of a call's gap that are not work. Most gaps have none.
struct Rest {
  Nanos polling = 0;
  Nanos library = 0;
  Nanos overhead = 0;
};

struct Batch {
  std::vector<Step> steps;
  std::vector<Rest> rests;
  std::vector<Mark> marks;
  std::vector<Edge> edges;
  std::size_t slots = 0;  ///< all slots so far are below this

  /// Calls `reader.enter(call, marks)` and `reader.leave(call, edges)`, in order.
  template <class Reader>
  void play(Reader& reader) const {
    const Mark* mark = marks.data();
    const Edge* edge = edges.data();
    const Rest* next_rest = rests.data();
    for (const Step& step : steps) {
      const Rest rest = step.has_rest ? *next_rest++ : Rest();
      const Call call{step.span,     step.gap,     rest.polling,   rest.library,
                      rest.overhead, step.thread,  step.region,    step.site,
                      step.caller,   step.busiest, step.unfinished};
      if (step.enters) reader.enter(call, std::span(mark, step.marks));
      if (step.leaves) reader.leave(call, std::span(edge, step.edges));
      mark += step.marks;
      edge += step.edges;
    }
  }
};

/// Items that come and go, under small numbers. A reused item keeps its old content.
template <class Item>
class Pool {
 public:
  std::uint32_t take() {
    if (free_.empty()) {
      items_.emplace_back();
      return static_cast<std::uint32_t>(items_.size() - 1);
    }
    const std::uint32_t number = free_.back();
    free_.pop_back();
    return number;
  }
  void give_back(std::uint32_t number) { free_.push_back(number); }
  Item& operator[](std::uint32_t number) { return items_[number]; }
  const Item& operator[](std::uint32_t number) const { return items_[number]; }
  std::size_t size() const { return items_.size(); }
  std::size_t in_use() const { return items_.size() - free_.size(); }

 private:
  std::vector<Item> items_;
  std::vector<std::uint32_t> free_;
};

/// Fills one batch after the other.
class BatchWriter {
 public:
  Batch batch;

  /// Its times, marks and edges are left to the caller.
  Step& add_step(const Call& call) {
    Step& step = batch.steps.emplace_back();
    step.gap = call.gap;
    step.thread = call.thread;
    step.region = call.region;
    step.site = call.site;
    step.caller = call.caller;
    step.busiest = call.busiest;
    step.unfinished = call.unfinished;
    step.has_rest = (call.polling | call.library | call.overhead) != 0;
    if (step.has_rest) batch.rests.push_back({call.polling, call.library, call.overhead});
    return step;
  }

  Slot mark(Mark::Kind kind, std::uint64_t bytes, Rank peer = kNoRank) {
    const Slot slot = slots_.take();
    Mark& mark = batch.marks.emplace_back();
    mark.kind = kind;
    mark.slot = slot;
    mark.bytes = bytes;
    mark.peer = peer;
    return slot;
  }
  /// The very next mark may take the slot, which keeps the readers' arrays in the nearest cache.
  void release(Slot slot) {
    if (slot != kNoSlot) slots_.give_back(slot);
  }
  std::size_t slots_in_use() const { return slots_.in_use(); }

  /// Hands the batch over, and starts the next in the memory of `full`.
  void hand_over(Batch& full) {
    batch.slots = slots_.size();
    std::swap(batch, full);
    batch.steps.clear();
    batch.rests.clear();
    batch.marks.clear();
    batch.edges.clear();
  }

 private:
  Pool<char> slots_;
};

}  // namespace parallax::match
