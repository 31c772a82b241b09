// The one pool of worker threads.
#pragma once

#include <cstddef>
#include <functional>

namespace parallax {

/// Caps the threads that all parallel work uses from now on.
void limit_workers(std::size_t count);
std::size_t worker_count();

/// Runs `task(0)` to `task(count - 1)` in any order; calls may nest. Rethrows a task's exception.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace parallax
