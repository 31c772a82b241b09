// Aligns the clocks of a run's hosts, from what its messages and collectives show.
#pragma once

#include "store/cache.h"
#include "store/run.h"

namespace parallax {

/// For each of Run::clock_ids, an offset and a drift that map it onto the first. One walk through
/// the run; the cost grows with the number of clocks, not with its square.
std::vector<ClockMap> estimate_clocks(const Run& run);

/// Corrects a run that has several clocks, and tells its reader by how much. The estimate is kept
/// in `cache` if that can be written.
void align_clocks(Run& run, const Cache& cache);

}  // namespace parallax
