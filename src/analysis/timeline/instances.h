// For each finding, one moment of the run that shows it.
#pragma once

#include "analysis/report.h"

namespace parallax::timeline {

struct Instance {
  std::uint32_t thread = 0;
  Span cause;    ///< the burst, call or parallel region that the finding is about
  Span context;  ///< enough around it to see what the other threads did meanwhile
};

/// In the order of the report's findings. An instance is a typical one, by its share of the time,
/// so that a rare delay does not stand for the fault; for noise it is the longest. A finding
/// that is about no place in the program, such as shared cores, has none.
std::vector<std::optional<Instance>> find_instances(const Report& report);

}  // namespace parallax::timeline
