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

/// A cure that is worked out within each rank. The replay tells what the job as a whole gains.
struct RankCure {
  Finding finding;  ///< its gain is what the mean rank saves
  std::map<CellId, Nanos> savings;
};

/// Where a rank cure and an imbalance between ranks are one fault, only one of them is kept.
Trials try_cures(const Survey& survey, std::span<const RankCure> rank_cures = {});

}  // namespace parallax::diagnosis
