// What each thread's totals tell of its team, where there is no timeline.
#pragma once

#include "analysis/openmp/results.h"
#include "analysis/profile.h"

namespace parallax::openmp {

/// Totals do not show who waited for whom. Waiting that the threads' sums of work do not explain
/// counts as overhead where barriers follow closely, and otherwise as imbalance.
TeamLoss estimate_loss(const Run& run, const Profile& profile);

/// At most one finding for each cause. Gains are what the mean rank would save.
std::vector<Finding> estimate_findings(const Run& run, const Profile& profile);

}  // namespace parallax::openmp
