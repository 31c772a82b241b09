// Finds out which foreign trace the user means by a path.
#pragma once

#include "import/importer.h"

namespace parallax::import {

struct FoundTrace {
  Path path;
  const Importer* importer = nullptr;
};

std::optional<FoundTrace> recognise(const Path& path);

/// By name.
std::vector<FoundTrace> traces_in(const Path& folder);

/// `path` is a trace, or a folder that holds exactly one. Otherwise throws an Error that says what
/// to name instead.
FoundTrace find_trace(const Path& path);

}  // namespace parallax::import
