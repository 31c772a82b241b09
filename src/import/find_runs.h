// Finds the runs in a folder of repeats, of a sweep, or of other tools' traces.
#pragma once

#include <vector>

#include "store/file.h"

namespace parallax {

/// `path` itself if it is a run or holds none, so that opening it says what is wrong. Otherwise the
/// runs up to two folders below it, by name. Hidden ones are left out.
std::vector<Path> find_runs(const Path& path);

}  // namespace parallax
