// The few places, besides MPI's functions, where the preloaded library meets its process.
#include <dlfcn.h>

#include <cstdlib>

#include "recorder/core/process_facts.h"
#include "recorder/core/session.h"
#include "recorder/core/shield.h"
#include "recorder/dispatch/bind.h"
#include "recorder/openmp/llvm_fork.h"

namespace parallax::recorder {
namespace {

/// Open MPI 4 does not send LD_PRELOAD to other hosts, and each of its two ways to ask for that
/// aborts the job if the user takes the other. So its remote daemons are started with the variable
/// set, and their ranks inherit it. Only the launcher itself is told: Open MPI 5 has no `orted`.
void reach_other_hosts() {
  constexpr const char* kAgent = "OMPI_MCA_orte_launch_agent";
  const char* preload = std::getenv("LD_PRELOAD");
  if (preload == nullptr || !program_path().ends_with("/orterun")) return;
  std::string libraries = preload;
  std::ranges::replace(libraries, ' ', ':');
  const bool survives_a_shell =
      libraries.find_first_of("\"'`$\\;&|<>()*?!#\n") == std::string::npos;
  if (!survives_a_shell || !libraries.starts_with('/')) return;
  const char* agent = std::getenv(kAgent);
  const std::string command =
      "env LD_PRELOAD=" + libraries + " " + (agent != nullptr ? agent : "orted");
  ::setenv(kAgent, command.c_str(), 1);
}

[[gnu::constructor]] void on_load() {
  if (!prepare_process()) return;
  shielded(reach_other_hosts);
  shielded([] { hook_llvm_fork(RTLD_NEXT); });
  enter_mpi_if_it_has_sessions();
}

}  // namespace
}  // namespace parallax::recorder

extern "C" int dlclose(void* handle) noexcept {
  static const auto real = reinterpret_cast<int (*)(void*)>(::dlsym(RTLD_NEXT, "dlclose"));
  ++parallax::recorder::unload_count;
  const int result = real(handle);
  ++parallax::recorder::unload_count;
  return result;
}

/// A program built with AddressSanitizer would refuse to start behind a preloaded library.
extern "C" const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
