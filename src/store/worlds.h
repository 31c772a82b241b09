// Sorts a run's processes into MPI programs.
#pragma once

#include "store/catalog.h"

namespace parallax::store {

/// The processes of each MPI_COMM_WORLD, in order of rank; the worlds in the order they started.
/// Processes without a thread are left out.
std::vector<std::vector<StoredProcess*>> group_by_world(std::vector<StoredProcess>& processes);

/// Leaves the MPI programs or, if there is none, the busiest program. Returns a sentence on those
/// that go, unless they did next to nothing.
std::string keep_main_programs(std::vector<std::vector<StoredProcess*>>& worlds);

}  // namespace parallax::store
