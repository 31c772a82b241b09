// Turns one location's entries and exits into rows. Each MPI call becomes one row with its parts.
#pragma once

#include "import/otf2/oddities.h"
#include "import/otf2/row_queue.h"

namespace parallax::import::otf2 {

/// What a trace may say about a visit, beside its region.
struct Visit {
  SiteId site = kUnknownSite;          ///< if unknown, the function around the call stands in
  bool is_whole = false;               ///< one row, even outside MPI
  std::optional<std::uint64_t> polls;  ///< it stands for so many failed polls, until `polls_end`
  Nanos polls_end = 0;
  CommKey team = 0;  ///< of a parallel region or its body
  std::int32_t team_size = 0;
};

enum class ThreadKind { master, worker, device };

/// Times never decrease by much from one call to the next.
class Timeline {
 public:
  Timeline(const Definitions& definitions, ThreadKind kind, ThreadWriter& writer,
           Oddities& oddities);

  void enter(Nanos time, const RegionInfo& region, const Visit& visit);
  void leave(Nanos time, const RegionInfo& region);

  /// The region of the call that is running, or null.
  const RegionInfo* call() const { return call_; }
  /// Whether a region is open inside that call.
  bool is_nested() const { return nested_ != 0; }
  /// Changes with every call.
  std::uint64_t call_number() const { return call_number_; }
  void add(Nanos time, const Part& part);
  /// The running call succeeded, even if it gets no part.
  void mark_success() { succeeded_ = true; }

  /// OTF2 describes a non-blocking collective only when it completes.
  void start_collective(Nanos time, RequestId request);
  void complete_collective(Nanos time, const Part& collective, std::uint64_t received);

  void fork(Nanos time) { enter(time, definitions_.team, {}); }
  void join(Nanos time) { leave(time, definitions_.team); }
  /// Outside any region the thread is idle from now on.
  void rest(Nanos time);
  void wake(Nanos time);
  void flush(Span pause);
  void begin_copy(Nanos time, const Part& transfer);
  void end_copy(Nanos time);
  void switch_off(Nanos time);
  void switch_on(Nanos time);

  /// Writes what is held back. A call that is still running becomes the thread's unfinished call.
  void finish(Span life);

 private:
  void begin_call(Nanos time, const RegionInfo& region, const Visit& visit);
  void end_call(Nanos time);
  void judge_probe(const RegionInfo& next);
  void leave_crossed(Nanos time, const RegionInfo& region);
  void pop(Nanos time);
  void catch_up(Nanos time);
  void add_span(RegionId region, Span span, std::span<const Part> parts = {});
  SiteId caller() const { return stack_.empty() ? kUnknownSite : stack_.back().caller; }

  struct Open {
    const RegionInfo* region;
    SiteId caller;  ///< for calls made inside it
  };

  const Definitions& definitions_;
  ThreadKind kind_;
  ThreadWriter& writer_;
  Oddities& oddities_;
  RowQueue rows_;
  std::vector<Open> stack_;
  std::vector<const RegionInfo*> ended_early_;
  bool is_idle_ = false;

  const RegionInfo* call_ = nullptr;
  Visit visit_;
  Nanos call_begin_ = 0;
  std::vector<Part> parts_;
  std::uint32_t nested_ = 0;
  std::uint32_t questions_ = 0;
  std::uint64_t call_number_ = 0;
  bool succeeded_ = false;

  RefMap<RowQueue::Ticket> collectives_;  ///< by request
  std::optional<RowQueue::Ticket> probe_;
  std::optional<Span> flush_;
  std::optional<std::pair<Nanos, Part>> copy_;
  std::optional<Nanos> off_since_;
  std::optional<Span> longest_on_;
  Nanos on_since_ = 0;
};

}  // namespace parallax::import::otf2
