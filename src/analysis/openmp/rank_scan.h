// Follows the thread that starts a rank's teams, and its workers from barrier to barrier.
#pragma once

#include "analysis/openmp/scan.h"

namespace parallax::openmp {

struct RankTeams {
  std::map<Spot, ParallelRegion> regions;
  std::map<std::pair<Spot, Spot>, SerialStretch> stretches;
  Losses losses;
  TeamLoss loss;
};

RankTeams scan_rank(const TeamCursor::Setting& setting, Rank rank, const Profile& profile,
                    const ScanOptions& options);

}  // namespace parallax::openmp
