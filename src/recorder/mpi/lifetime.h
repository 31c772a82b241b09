// The start and the end of MPI, in the world model and with sessions.
#pragma once

#include "recorder/mpi/behaviour.h"

namespace parallax::backend {

/// These two are not recorded like other calls: see Wrapper.
struct Init {};
struct Finalize : Plain {};

struct Abort : Plain {};

/// Starts recording if MPI has started for the first time. `session` is null for MPI_Init.
/// Returns the calling thread's log.
ThreadLog* note_started(const MPI_Comm* session) noexcept;

/// Whether this MPI_Finalize or MPI_Session_finalize is the one that ends MPI.
bool note_ending() noexcept;

}  // namespace parallax::backend
