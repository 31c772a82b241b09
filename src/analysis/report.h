// All that `parallax report` shows, as plain data.
#pragma once

#include "analysis/core_sharing.h"
#include "analysis/diagnosis/results.h"
#include "analysis/efficiency.h"
#include "analysis/resources.h"

namespace parallax {

/// Ranks that never finished, and were last seen doing the same thing.
struct StopGroup {
  std::vector<Rank> ranks;
  std::optional<RegionId> inside;  ///< nothing if they were between calls
  SiteId site = kUnknownSite;
  bool exited = false;  ///< they ended by themselves, without MPI_Finalize
};

struct PeakMemory {
  std::uint64_t most = 0;
  Rank rank_with_most = 0;
  std::uint64_t total = 0;
};

struct RecorderCost {
  Nanos per_rank = 0;  ///< the mean, within the window
  double share = 0;    ///< of the window
  std::uint64_t calls = 0;
};

struct Report {
  const Run* run = nullptr;
  Window window;
  bool complete = true;
  std::size_t hosts = 0;
  std::size_t threads = 0;  ///< on processors
  bool uses_mpi = true;
  bool uses_openmp = false;  ///< within the window
  std::string verdict;       ///< the conclusion, in a sentence or two
  std::vector<Warning> warnings;
  Profile profile;
  Efficiency efficiency;
  std::optional<std::uint64_t> unmatched;
  CounterTotals counters;
  Resources resources;
  CoreSharing cores;
  std::vector<StopGroup> stops;
  std::optional<PeakMemory> memory;
  std::optional<RecorderCost> cost;

  std::optional<Diagnosis> diagnosis;
  std::optional<OpenMpProfile>
      openmp;                     ///< set by make_report if it `uses_openmp` and has a timeline
  std::string why_undiagnosed;    ///< a clause, set by make_report if `diagnosis` is not
  std::vector<Finding> findings;  ///< a deadlock first, then by gain
  bool clocks_repaired = true;
  std::vector<Waiter> waiters;
  std::vector<Rank> deadlock_cycle;  ///< each waits for the next, and the last for the first
  std::string who_waited;            ///< a sentence, for a killed job without a deadlock
};

/// What the profile alone tells. On a run opened without its chunks, it comes from the totals.
Report make_summary(const Run& run, const Window& window);

/// The summary, and all that needs the timeline.
Report make_report(const Run& run, const Window& window, bool repair_clocks = true);

}  // namespace parallax
