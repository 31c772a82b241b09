// The one way in: opens whatever the user calls a run.
#pragma once

#include "store/cache.h"
#include "store/open.h"

namespace parallax {

Run open_run(const Path& path, const store::OpenOptions& options, const Cache& cache);

}  // namespace parallax
