// Answers "is it this function?".
#pragma once

#include "analysis/compare/comparison.h"

namespace parallax::compare {

/// `pattern` is a part of a function's name, in any letter case, with * and ? as in a shell. If no
/// function fits, it is tried on the regions.
Suspect examine(const std::string& pattern, const Comparison& comparison);

}  // namespace parallax::compare
