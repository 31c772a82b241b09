// Where the time of a program with OpenMP goes, as plain data: its parallel regions, and the serial
// stretches between them. location_of and place_text turn a Place into a source line.
#pragma once

#include "analysis/diagnosis/results.h"

namespace parallax {

/// What one thread computed in all passes through a piece of code.
struct ThreadWork {
  std::uint32_t thread = 0;  ///< an index into Run::threads
  Nanos useful = 0;
  CounterAmounts counters;  ///< during that time
};

/// Counts and times are sums over the ranks. Nested teams count towards the outermost region.
struct ParallelRegion {
  Place place;
  std::uint64_t count = 0;
  Rank ranks = 0;
  Nanos time = 0;  ///< from fork to join
  std::uint32_t smallest_team = 0;
  std::uint32_t largest_team = 0;
  std::uint64_t chunks = 0;  ///< requests for work to the runtime
  std::uint64_t tasks = 0;

  // Parts of `time`: what would be saved without...
  Nanos imbalance = 0;   ///< uneven work between barriers
  Nanos contention = 0;  ///< waiting for locks
  Nanos overhead = 0;    ///< forks, joins, barriers and scheduling

  // Sums over the threads:
  Nanos useful = 0;
  Nanos barrier_wait = 0;
  Nanos locking = 0;
  Nanos scheduling = 0;
  std::vector<ThreadWork> threads;  ///< those that took part, in order
  std::optional<HotSpot> hot_spot;
};

/// What master threads do between two parallel regions or MPI calls. Sums over the ranks.
struct SerialStretch {
  Place from, to;
  std::optional<RegionId> function;  ///< where most of its time goes, if the trace tells
  std::uint64_t count = 0;
  Nanos time = 0;
  Nanos useful = 0;
  std::vector<ThreadWork> threads;  ///< one for each rank that got there, in order
  std::optional<HotSpot> hot_spot;
};

/// Sums over the threads of the time that teams lose, apart from serial sections.
struct TeamLoss {
  Nanos imbalance = 0;
  Nanos overhead = 0;  ///< locks included
};

struct OpenMpProfile {
  std::vector<ParallelRegion> regions;   ///< most time first
  std::vector<SerialStretch> stretches;  ///< most time first
  Nanos barrier_wait = 0;
  TeamLoss loss;
};

/// One pass of a rank through a parallel region or a serial stretch.
struct Passage {
  std::uint32_t master = 0;  ///< an index into Run::threads
  Span span;
  CodeRange code;
};

}  // namespace parallax
