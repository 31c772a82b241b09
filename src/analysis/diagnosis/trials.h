// Replays the run once for each possible cure. A finding is a cure that saves time.
#pragma once

#include "analysis/diagnosis/survey.h"

namespace parallax::diagnosis {

/// A smaller share of the elapsed time is within what two runs differ by.
constexpr double kLeastGain = 0.01;

struct Trials {
  Nanos ideal_network_time = 0;
  std::vector<Finding> findings;
};

Trials try_cures(const Survey& survey);

}  // namespace parallax::diagnosis
