// Sets each region's and each function's figures side by side.
#pragma once

#include "analysis/compare/comparison.h"

namespace parallax::compare {

void tabulate_regions(const Series& series, Comparison& comparison);
void tabulate_functions(const Series& series, Comparison& comparison);

}  // namespace parallax::compare
