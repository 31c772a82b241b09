// Source files with the sampled cost of each line.
#pragma once

#include "analysis/breakdown.h"

namespace parallax {

struct SourceListing {
  enum class State { intact, changed, missing };
  struct Line {
    std::uint32_t number = 0;
    double self = 0;
    double total = 0;
    std::optional<std::string> text;  ///< only of a file that is intact
  };
  std::string file;
  State state = State::intact;
  double self = 0;
  std::vector<Line> lines;  ///< in order: those with samples, and a few around them
};

/// Whether the file at `path`, which the run calls `file`, still has the lines that the run means.
SourceListing::State source_state(const Run& run, const std::string& file, const Path& path);

/// Of the files or functions whose names contain `name`, or of those called just that if there are
/// any. The costliest comes first. Throws a UsageError if no sampled line fits.
std::vector<SourceListing> list_sources(const Breakdown& breakdown, const std::string& name);

}  // namespace parallax
