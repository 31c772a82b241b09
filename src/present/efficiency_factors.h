// The efficiency tree as the report and the viewer show it.
#pragma once

#include "analysis/report.h"

namespace parallax {

struct EfficiencyFactor {
  std::size_t depth = 0;
  const char* name = "";
  std::optional<double> value;  ///< nothing for a heading
  const char* meaning = "";
};

/// Each is followed by those whose product it is. `all` adds a hybrid run's second split.
std::vector<EfficiencyFactor> efficiency_factors(const Report& report, bool all);

}  // namespace parallax
