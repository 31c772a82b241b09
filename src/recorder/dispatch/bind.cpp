// Puts the back end's wrappers between the program and its MPI. Only MPI_Init and MPI_Init_thread
// are exported for that: programs such as mpi4py ask whether a function exists before they call it,
// and exporting one that the MPI lacks would mislead them.
#include "recorder/dispatch/bind.h"

#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstring>

#include "recorder/core/session.h"
#include "recorder/core/shield.h"
#include "recorder/dispatch/backend.h"
#include "recorder/dispatch/redirect.h"

namespace parallax::recorder {
namespace {

std::string library_of(const void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

std::string own_library() {
  return library_of(&unload_count);
}

/// The name of the `index`th loaded object. dlopen must not be called while the loader iterates.
bool loaded_object(std::size_t index, std::array<char, PATH_MAX>& name) {
  std::pair search(index, &name);
  const auto visit = [](dl_phdr_info* object, std::size_t, void* data) {
    auto& [left, found] = *static_cast<decltype(search)*>(data);
    if (left-- != 0) return 0;
    std::strncpy(found->data(), object->dlpi_name, found->size() - 1);
    return 1;
  };
  return ::dl_iterate_phdr(visit, &search) != 0;
}

/// What the program would have called without us. RTLD_NEXT misses libraries loaded with
/// RTLD_LOCAL, as Python loads them.
void* next_definition(const char* symbol) {
  if (void* found = ::dlsym(RTLD_NEXT, symbol)) return found;
  const std::string own = own_library();
  std::array<char, PATH_MAX> name{};
  for (std::size_t index = 1; loaded_object(index, name); ++index) {
    void* object = ::dlopen(name.data(), RTLD_LAZY | RTLD_NOLOAD);
    void* found = object == nullptr ? nullptr : ::dlsym(object, symbol);
    if (found != nullptr && library_of(found) != own) return found;
    if (object != nullptr) ::dlclose(object);
  }
  return nullptr;
}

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
    for (void* function : {real, ::dlsym(mpi, name.c_str())}) {
      if (function == nullptr) continue;
      redirections[reinterpret_cast<std::uintptr_t>(function)] =
          reinterpret_cast<std::uintptr_t>(wrappers[index]);
    }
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
