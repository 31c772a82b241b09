// Divides the time in which one run's threads did not compute among its reasons.
#pragma once

#include "analysis/compare/digest.h"

namespace parallax::compare {

/// The efficiency must be known, and the digest must have its regions.
void add_losses(const Report& report, RunDigest& digest);

}  // namespace parallax::compare
