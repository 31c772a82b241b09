// The samples and counters of each cell, and what they add to regions and findings.
#pragma once

#include "analysis/diagnosis/suspects.h"
#include "analysis/samples/explain.h"

namespace parallax::diagnosis {

struct Insides {
  CodeTable code;
  /// By cell. An Inside has room for every counter and mostly holds zeros, so they are kept packed.
  std::vector<std::string> packed;

  Inside operator[](CellId cell) const;
};

/// One more pass through the calls. Null for a run with neither samples nor counters.
std::shared_ptr<const Insides> look_inside(const Survey& survey);

bool has_workers(const Run& run);

/// Adds the counters and the hot spot.
void describe_inside(const Survey& survey, SectionId section, CodeRegion& region);

/// Says where the finding's ranks spend their extra time, or with `all_time` their whole time. If
/// that is file I/O, the finding becomes one of that kind.
void explain_inside(const Survey& survey, const Suspect& suspect, bool all_time, Finding& finding);

}  // namespace parallax::diagnosis
