// Sorts a run's processes into MPI programs.
#pragma once

#include "store/catalog.h"

namespace parallax::store {

/// The processes of each MPI_COMM_WORLD, in order of rank; the worlds in the order they started.
/// Processes without a thread are left out.
std::vector<std::vector<StoredProcess*>> group_by_world(std::vector<StoredProcess>& processes);

}  // namespace parallax::store
