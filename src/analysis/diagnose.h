// Adds to a summary why the time was lost, and what a fix would save.
#pragma once

#include "analysis/report.h"

namespace parallax {

/// Where the timeline is missing, it adds only the findings that the totals allow.
void diagnose(Report& report, bool repair_clocks);

/// Why the window's calls cannot be paired across ranks, as a clause; empty if they can.
std::string diagnosis_obstacle(const Run& run, Span window);

}  // namespace parallax
