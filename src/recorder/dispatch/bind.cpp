// Puts the back end's wrappers between the program and its MPI. Only MPI_Init and MPI_Init_thread
// are exported for that: programs such as mpi4py ask whether a function exists before they call it,
// and exporting one that the MPI lacks would mislead them.
#include "recorder/dispatch/bind.h"

#include <dlfcn.h>

#include "recorder/core/lookup.h"
#include "recorder/core/redirect.h"
#include "recorder/core/session.h"
#include "recorder/core/shield.h"
#include "recorder/dispatch/backend.h"

namespace parallax::recorder {
namespace {

/// The family whose binary interface `mpi` has, or null.
const char* family_of(void* mpi, const std::string& path) {
  if (path.find("libmpi_abi") != std::string::npos) return nullptr;  // MPI 5's standard interface
  if (::dlsym(mpi, "ompi_mpi_comm_world") != nullptr) return "openmpi";
  const auto get_version =
      reinterpret_cast<int (*)(char*, int*)>(::dlsym(mpi, "PMPI_Get_library_version"));
  std::string version(1 << 16, '\0');
  int length = 0;
  if (get_version == nullptr || get_version(version.data(), &length) != 0) return nullptr;
  for (const char* mark : {"MPICH", "MVAPICH", "Intel(R) MPI", "ParaStation"}) {
    if (version.find(mark) != std::string::npos) return "mpich";
  }
  return nullptr;
}

void enter_mpi() {
  void* init = next_definition("PMPI_Init");
  const std::string path = library_of(init != nullptr ? init : next_definition("MPI_Init"));
  void* mpi = init == nullptr ? nullptr : ::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const char* family = mpi == nullptr ? nullptr : family_of(mpi, path);
  if (family == nullptr) {
    return note_not_recorded("The program's MPI, " + path +
                             ", is neither Open MPI nor of the MPICH family.");
  }
  const std::string own = own_library();
  const std::string file = own.substr(0, own.rfind('/') + 1) + "libparallax-" + family + ".so";
  void* backend = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = backend == nullptr ? nullptr : ::dlsym(backend, kBackendEntry);
  void* const* wrappers = entry == nullptr ? nullptr : reinterpret_cast<BackendEntry>(entry)(mpi);
  if (wrappers == nullptr) {
    return note_not_recorded("This Parallax was built without support for the program's MPI, " +
                             path + ". Build it again with that MPI's mpicc on PATH.");
  }
  start_clock();
  // Another tool's MPI_X is not touched. We see the call when it passes it on to PMPI_X.
  Redirections redirections;
  for (std::size_t index = 0; index < kMpiFunctionCount; ++index) {
    const std::string name = mpi_name(static_cast<MpiFunction>(index));
    void* real = ::dlsym(mpi, ("P" + name).c_str());
    if (real == nullptr) continue;
    add_redirection(redirections, real, wrappers[index]);
    add_redirection(redirections, ::dlsym(mpi, name.c_str()), wrappers[index]);
  }
  if (!redirect(redirections)) {
    note_not_recorded("The system forbids changing the links to " + path +
                      ", so calls are missing.");
  }
}

void enter_mpi_once() {
  static const bool entered = prepare_process() && shielded(enter_mpi);
  static_cast<void>(entered);
}

/// After the redirection, looking a function up gives its wrapper.
template <class... Arguments>
int start_mpi(const char* name, Arguments... arguments) {
  void* next = nullptr;
  shielded([&] {
    enter_mpi_once();
    next = next_definition(name);
    ::dlerror();
  });
  constexpr int kNoMpi = 1;  // any code but 0 is an error
  return next == nullptr ? kNoMpi : reinterpret_cast<int (*)(Arguments...)>(next)(arguments...);
}

}  // namespace

void enter_mpi_if_it_has_sessions() noexcept {
  shielded([] {
    if (::dlsym(RTLD_NEXT, "PMPI_Session_init") != nullptr) enter_mpi_once();
    ::dlerror();
  });
}

}  // namespace parallax::recorder

using parallax::recorder::start_mpi;

extern "C" int MPI_Init(int* argc, char*** argv) {
  return start_mpi("MPI_Init", argc, argv);
}
extern "C" int PMPI_Init(int* argc, char*** argv) {
  return start_mpi("PMPI_Init", argc, argv);
}
extern "C" int MPI_Init_thread(int* argc, char*** argv, int wanted, int* provided) {
  return start_mpi("MPI_Init_thread", argc, argv, wanted, provided);
}
extern "C" int PMPI_Init_thread(int* argc, char*** argv, int wanted, int* provided) {
  return start_mpi("PMPI_Init_thread", argc, argv, wanted, provided);
}
