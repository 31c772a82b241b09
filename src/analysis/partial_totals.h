#pragma once

#include "analysis/breakdown.h"

namespace parallax {

/// Marks the regions whose total time the recorder could not measure, and warns of them: those that
/// it throttled, and those with others inside where only its running totals are left.
void mark_partial_totals(Breakdown& breakdown);

}  // namespace parallax
