// Divides the time that the last column loses against the ideal among causes, and each cause among
// the regions. The parts add up to the whole.
#pragma once

#include "analysis/compare/comparison.h"

namespace parallax::compare {

/// Also sorts the regions and the functions by their part in the difference.
void divide_loss(const Series& series, Comparison& comparison);

}  // namespace parallax::compare
