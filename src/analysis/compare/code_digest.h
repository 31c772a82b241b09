// One run's regions and functions, in the one form that a comparison matches.
#pragma once

#include "analysis/compare/digest.h"

namespace parallax::compare {

/// In the report's order: parallel regions and then serial stretches, or else the MPI regions.
std::vector<RegionDigest> digest_regions(const Report& report);

/// From samples, or else from the regions that the run has timed. MPI's functions are always timed.
void add_functions(const Report& report, RunDigest& digest);

}  // namespace parallax::compare
