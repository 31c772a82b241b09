// Turns what teams lose into cures, each with its finding.
#pragma once

#include "analysis/diagnosis/trials.h"
#include "analysis/openmp/scan.h"

namespace parallax::openmp {

/// A finding's gain is what the mean rank saves. Only a replay can tell whether the job saves that.
std::vector<diagnosis::RankCure> propose_cures(const Run& run, Span window, const Scan& scan);

}  // namespace parallax::openmp
