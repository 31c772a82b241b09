// What a back end offers the preloaded library.
#pragma once

namespace parallax::recorder {

constexpr const char* kBackendEntry = "parallax_backend";

/// Takes the dlopen handle of the program's MPI. Returns a wrapper for each MpiFunction, or null
/// if the library lacks something that the back end needs.
using BackendEntry = void* const* (*)(void* mpi);

}  // namespace parallax::recorder
