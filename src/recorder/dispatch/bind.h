#pragma once

namespace parallax::recorder {

/// For a program that starts MPI with a session, and so never calls MPI_Init.
void enter_mpi_if_it_has_sessions() noexcept;

}  // namespace parallax::recorder
