// The Python file and line of a call that comes through mpi4py. It uses only the interpreter's
// public functions, and only while the thread holds the interpreter's lock, which it never takes.
#pragma once

#include "recorder/core/definitions.h"

namespace parallax::recorder {

/// Whether `address` lies in mpi4py's extension module. The caller must be shielded.
bool is_in_mpi4py(std::uintptr_t address);

/// Where the calling thread's Python code is, during a call from there.
SiteId python_site() noexcept;

}  // namespace parallax::recorder
