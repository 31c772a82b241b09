#pragma once

namespace parallax::recorder {

/// Records the barriers, loops, locks and tasks of GCC's runtime, given its dlopen handle.
void hook_gomp_constructs(void* runtime);

}  // namespace parallax::recorder
