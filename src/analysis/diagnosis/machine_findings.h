// Findings on time that only looks like computing: file I/O outside MPI, paging, allocating, and
// waiting for memory.
#pragma once

#include "analysis/diagnosis/survey.h"

namespace parallax::diagnosis {

/// Replays the run once more, but only if such a cause could be worth naming.
void add_machine_findings(const Survey& survey, std::vector<Finding>& findings);

}  // namespace parallax::diagnosis
