// Decides, at its first call, where each exported MPI function leads.
#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstring>

#include "recorder/core/session.h"
#include "recorder/core/shield.h"
#include "recorder/dispatch/backend.h"

extern "C" {
/// Two for each MpiFunction: MPI_X, then PMPI_X.
[[gnu::visibility("hidden")]] extern void* parallax_slots[];
[[gnu::visibility("hidden")]] void* parallax_bind(std::uint32_t slot) noexcept;
}

namespace parallax::recorder {
namespace {

std::string library_of(const void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

std::string own_library() {
  return library_of(static_cast<void*>(parallax_slots));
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

struct Binding {
  void* mpi = nullptr;
  std::string mpi_path;
  void* const* wrappers = nullptr;
};

Binding load_backend() {
  void* init = next_definition("PMPI_Init");
  Binding binding{.mpi_path = library_of(init != nullptr ? init : next_definition("MPI_Init"))};
  if (init != nullptr) binding.mpi = ::dlopen(binding.mpi_path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const char* family = binding.mpi == nullptr ? nullptr : family_of(binding.mpi, binding.mpi_path);
  if (family == nullptr) {
    note_not_recorded("The program's MPI, " + binding.mpi_path +
                      ", is neither Open MPI nor of the MPICH family.");
    return binding;
  }
  const std::string own = own_library();
  const std::string path = own.substr(0, own.rfind('/') + 1) + "libparallax-" + family + ".so";
  void* backend = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = backend == nullptr ? nullptr : ::dlsym(backend, kBackendEntry);
  if (entry != nullptr) binding.wrappers = reinterpret_cast<BackendEntry>(entry)(binding.mpi);
  if (binding.wrappers == nullptr) {
    note_not_recorded("This Parallax was built without support for the program's MPI, " +
                      binding.mpi_path + ". Build it again with that MPI's mpicc on PATH.");
  }
  start_clock();
  return binding;
}

void* target_of(std::uint32_t slot) {
  static const Binding& binding = *new Binding(load_backend());
  const bool is_profiling_name = slot % 2 == 1;
  const std::string name = mpi_name(static_cast<MpiFunction>(slot / 2));
  const std::string profiling_name = "P" + name;
  if (binding.wrappers == nullptr || ::dlsym(binding.mpi, profiling_name.c_str()) == nullptr) {
    return next_definition((is_profiling_name ? profiling_name : name).c_str());
  }
  // Another tool's wrapper keeps its place. We see the call when it passes it on to PMPI_X.
  void* next = is_profiling_name ? nullptr : ::dlsym(RTLD_NEXT, name.c_str());
  if (next != nullptr && library_of(next) != binding.mpi_path) return next;
  return binding.wrappers[slot / 2];
}

/// For a function that no loaded library has. Any code but 0 is an error in MPI.
int absent() {
  return 1;
}

}  // namespace
}  // namespace parallax::recorder

void* parallax_bind(std::uint32_t slot) noexcept {
  void* target = nullptr;
  parallax::recorder::shielded([&] {
    target = parallax::recorder::target_of(slot);
    ::dlerror();
  });
  if (target == nullptr) return reinterpret_cast<void*>(parallax::recorder::absent);
  std::atomic_ref(parallax_slots[slot]).store(target, std::memory_order_release);
  return target;
}
