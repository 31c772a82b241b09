// Puts a report's conclusion and its caveats into words.
#pragma once

#include "analysis/report.h"

namespace parallax {

/// A finding with a smaller share of the elapsed time leaves a run healthy.
constexpr double kNotableGain = 0.05;

std::string state_verdict(const Report& report);

/// The run's own warnings and the report's, the serious ones first.
std::vector<Warning> list_warnings(const Report& report);

}  // namespace parallax
