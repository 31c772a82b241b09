// Reads one thread's rows, and adds up what it does between the barriers of its team.
#pragma once

#include "analysis/diagnosis/results.h"

namespace parallax::openmp {

/// What time goes into.
enum class Use : std::uint8_t {
  useful,
  mpi,
  locking,
  scheduling,
  other,        ///< the tracer's work, and the like
  nested_wait,  ///< at the barriers of nested teams
  idle,
};
constexpr std::size_t kUseCount = 7;

/// A Place as one number, which is quick to compare. 0 is a thread's start or end.
using Spot = std::uint64_t;
constexpr Spot spot_of(RegionId region, SiteId site) {
  return (std::uint64_t{region} + 1) << 32 | site;
}
Place place_of(Spot spot);

/// Finds the value that has more than half of the weight, if one has.
struct Vote {
  Spot leader = 0;
  Nanos lead = 0;

  void add(Spot value, Nanos weight) {
    lead += value == leader ? weight : -weight;
    if (lead < 0) *this = {value, -lead};
  }
};

/// What a thread did since its share was last taken.
struct Share {
  std::array<Nanos, kUseCount> times{};
  Nanos start = -kMaxTime;  ///< of its body, if that lies in this share
  Nanos arrival = kNever;   ///< at the barrier
  Nanos busy_waiting = 0;   ///< in tasks that it ran after its arrival
  Nanos busy_until = -kMaxTime;
  std::uint64_t chunks = 0;
  std::uint64_t tasks = 0;
  std::uint64_t locks = 0;
  bool nests = false;  ///< it started a team within its team
  Vote lock;
  Vote function;

  Nanos operator[](Use use) const { return times[static_cast<std::size_t>(use)]; }
};

/// A region as the cursor sees it.
struct RegionKind {
  Use use = Use::useful;
  Construct construct = Construct::none;
  bool communicates = false;  ///< an MPI call that is neither local nor a poll
};
std::vector<RegionKind> region_kinds(const Run& run);

/// Times are clipped to the window, in which the thread's timeline must have no hole.
class TeamCursor {
 public:
  /// What a master meets. Those of nested teams do not count.
  enum class Event : std::uint8_t { none, fork, barrier, join, mpi_call, end };

  struct Setting {
    const Run& run;
    Span window;
    std::span<const RegionKind> kinds;
    ChunkReader& reader;
  };
  TeamCursor(const Setting& setting, std::uint32_t thread, bool is_master);

  /// Reads a master's rows up to the end of its next event.
  Event next_event();
  /// Reads a worker's rows up to its exit from the barrier in which `master` has just been.
  void follow(const TeamCursor& master, Event event);

  std::uint32_t thread() const { return index_; }
  Nanos time() const { return time_; }
  /// Where the latest barrier or MPI call was, and when that call began.
  Spot event_spot() const { return event_spot_; }
  Nanos call_begin() const { return call_begin_; }
  /// A master's latest parallel region.
  Spot region_spot() const;
  bool in_region() const { return parallels_ + bodies_ != 0; }
  /// A worker has begun a body since `dismiss`. A guest's body belongs to another team.
  bool is_member() const { return is_member_; }
  bool is_guest() const { return is_guest_; }
  bool has_arrived() const { return share.arrival != kNever || in_barrier_ || bodies_ == 0; }
  void dismiss() { is_member_ = false; }

  /// Adds the counters of the share's useful time to `sum`.
  void add_counters(CounterAmounts& sum) const {
    if (line_) sum += counted_;
  }
  void clear_share() {
    share = {};
    if (line_) counted_ = {};
  }

  Share share;

 private:
  struct Frame {
    Spot spot = 0;
    Use use = Use::useful;
    Construct construct = Construct::none;
    bool is_team_barrier = false;
  };

  bool has_row() { return (row_ < chunk_.rows() || load()) && chunk_.begin[row_] <= window_.end; }
  bool load();
  Event step();
  Event enter(RegionId region, SiteId site, std::span<const Part> parts);
  Event leave();
  void spend(const Frame& frame, Nanos until);
  void spend_rest(Nanos until);

  const Run& run_;
  const Thread& thread_;
  Span window_;
  std::span<const RegionKind> kinds_;
  ChunkReader& reader_;
  std::optional<CounterLine> line_;
  CounterAmounts counted_;
  std::uint32_t index_;
  bool is_master_;

  CallChunk chunk_;
  std::size_t next_chunk_ = 0;
  std::size_t row_ = 0;
  std::size_t polls_ = 0;
  Nanos time_;
  std::vector<Frame> open_{1};  ///< the first stands for "no region"
  std::uint32_t parallels_ = 0;
  std::uint32_t bodies_ = 0;
  bool in_barrier_ = false;
  bool barrier_is_past_ = false;  ///< the master has left the one that this worker is still in
  bool is_member_ = false;
  bool is_guest_ = false;
  CommKey team_ = 0;  ///< 0 if the trace does not tell
  Spot parallel_spot_ = 0;
  Spot body_spot_ = 0;
  Spot event_spot_ = 0;
  Nanos call_begin_ = 0;
};

}  // namespace parallax::openmp
