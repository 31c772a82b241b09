#pragma once

#include <set>

#include "analysis/breakdown.h"

namespace parallax {

/// Marks the regions whose total time the recorder could not measure, and warns of them: those that
/// it throttled, and those with others inside where only its running totals are left.
/// `folded` is RankCosts::folded, of all ranks.
void mark_partial_totals(Breakdown& breakdown, const std::set<RegionId>& folded);

}  // namespace parallax
