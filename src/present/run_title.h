#pragma once

#include "store/run.h"

namespace parallax {

/// "heat: 4 ranks, 8 threads".
std::string run_title(const Run& run, std::size_t threads, bool uses_mpi = true);

/// The program's own threads that efficiency leaves out, because they hardly ran.
std::size_t threads_standing_by(const Run& run);

}  // namespace parallax
