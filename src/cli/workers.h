// Runs a command on all the processes that an MPI launcher has started.
#pragma once

#include <functional>
#include <string>

namespace parallax {
class Crew;
}

namespace parallax::cli {

/// The first process calls `command`, and the others serve it. Where there are no others the crew
/// is null, and no MPI is loaded. All must name the same `run`. Returns the exit status.
int with_workers(const std::string& run, const std::function<void(Crew*)>& command);

}  // namespace parallax::cli
