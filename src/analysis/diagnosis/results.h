// What the diagnosis of a run yields, as plain data.
#pragma once

#include <array>

#include "analysis/counters.h"
#include "analysis/samples/hot_spot.h"

namespace parallax {

/// An MPI call or an OpenMP construct at one place in the program. Without `call` it is a thread's
/// start or end.
struct Place {
  std::optional<RegionId> call;
  SiteId site = kUnknownSite;
  std::optional<RegionId> caller;  ///< tells calls apart where the site is not known
  auto operator<=>(const Place&) const = default;
};

/// The code between two places, or (`parallel`) inside the parallel region at `from`.
struct CodeRange {
  Place from, to;
  bool parallel = false;

  static CodeRange of(const Place& region) { return {region, region, true}; }
  auto operator<=>(const CodeRange&) const = default;
};

enum class WaitKind : std::uint8_t {
  late_sender,
  wrong_order,  ///< the part of late_sender during which an earlier message lay ready
  late_receiver,
  at_nxn,
  at_barrier,
  late_broadcast,
  early_reduce,
  early_scan,
};
constexpr std::size_t kWaitKindCount = 8;
using WaitTimes = std::array<Nanos, kWaitKindCount>;

struct RankTime {
  Rank rank = 0;
  Nanos time = 0;
};
/// Most time first; ranks without any are left out.
using RankTimes = std::vector<RankTime>;

struct WaitSite {
  Place place;
  WaitKind kind = WaitKind::late_sender;
  Nanos time = 0;
  RankTimes ranks;
};

/// The computation between two consecutive MPI calls of a thread.
struct CodeRegion {
  Place from, to;
  std::optional<RegionId> function;  ///< where most of its time goes, if the trace tells
  std::uint64_t count = 0;
  Nanos time = 0;
  Nanos longest = 0;  ///< single visit
  RankTimes ranks;
  Nanos waiting_caused = 0;
  RankTimes causing_ranks;
  Nanos on_critical_path = 0;
  std::optional<double> growth;  ///< of a visit's length, from the loop's start to its end
  CounterTotals counters;
  std::vector<std::pair<Rank, std::uint64_t>> instructions;  ///< of each thread, where counted
  std::optional<HotSpot> hot_spot;
};

struct Iterations {
  /// A tenth of the window.
  struct Phase {
    double first = 0;  ///< iteration
    Nanos length = 0;  ///< of one iteration
    double load_balance = 0;
  };
  std::uint64_t count = 0;
  std::size_t region = 0;  ///< the heaviest in the loop; an index into Diagnosis::regions
  double share = 0;        ///< of all computation
  std::vector<Phase> phases;
  std::string drift;  ///< a sentence, if behaviour changes over the iterations
};

/// The chain of work and messages that sets the elapsed time.
struct CriticalPath {
  Nanos computing = 0;
  Nanos other = 0;  ///< inside MPI without waiting, and the recorder's time
  RankTimes ranks;
};

enum class Cause : std::uint8_t {
  load_imbalance,
  serialisation,
  serial_section,
  latency,
  bandwidth,
  late_receiver,
  io,
  memory,
  oversubscription,
  noise,
  deadlock,
  openmp_imbalance,
  openmp_overhead,
  lock_contention,
};

struct Finding {
  Cause cause = Cause::load_imbalance;
  Nanos gain = 0;
  SourceLocation location;
  std::vector<Rank> ranks;
  std::string headline;  ///< what happens, and where
  std::string evidence;
  std::string advice;
  std::optional<HotSpot> hot_spot;
  std::optional<SourceLocation>
      region_location;  ///< what `location` was, if that is now the hot spot
  /// The parallel region or serial stretch that an OpenMP finding is about: see openmp::scan_teams.
  std::optional<CodeRange> code;
  /// The call that ends the work that any other finding is about, or (`in_call`) that loses the
  /// time.
  std::optional<Place> place;
  bool in_call = false;
  /// The part of the headline that a conclusive hot spot takes the place of.
  std::string region_words;
};

/// A rank of a killed job, in a call that needs others.
struct Waiter {
  Rank rank = 0;
  Place place;
  std::vector<Rank> waits_for;  ///< the lowest 64; empty if any rank would do
};

struct Diagnosis {
  WaitTimes waits{};
  std::vector<WaitTimes> waits_by_rank;
  std::vector<WaitSite> wait_sites;  ///< most time first
  std::vector<CodeRegion> regions;   ///< most time first
  std::optional<Iterations> iterations;
  CriticalPath critical_path;
  Nanos waiting_on_transfers = 0;  ///< caused by other ranks' time inside MPI, not by a region
  Nanos ideal_network_time = 0;
  /// The MPI call with most time whose cause the run does not show, such as a one-sided lock.
  std::optional<WaitSite> untraced;
  std::uint64_t clock_violations = 0;
  Nanos largest_clock_shift = 0;
};

/// "load_imbalance", "late_sender": the names in JSON.
const char* name_of(Cause cause);
const char* name_of(WaitKind kind);

/// "MPI_Recv in solve at heat.c:42", "the parallel region in solve at heat.c:12".
std::string place_text(const Run& run, const Place& place);
/// A function's name without its signature, and as it is spelt in Fortran.
std::string short_name(const std::string& function);
/// "solve at heat.c:12", if the trace names a function that the region calls; else empty.
std::string function_text(const Run& run, const CodeRegion& region);
/// "the code between MPI_Wait at heat.c:40 and MPI_Allreduce at heat.c:52".
std::string region_text(const Run& run, const CodeRegion& region);
/// Short enough for a table's last column.
std::string region_label(const Run& run, const CodeRegion& region);
SourceLocation location_of(const Run& run, const Place& place);
/// Its function if that is known, or else the call that ends it.
SourceLocation location_of(const Run& run, const CodeRegion& region);

/// Adds up the entries of each rank, and sorts them.
RankTimes by_time(RankTimes times);
/// The ranks that have at least `share` of what the first has, in rising order.
std::vector<Rank> leading_ranks(const RankTimes& times, double share);

constexpr double ratio(auto part, auto whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace parallax
