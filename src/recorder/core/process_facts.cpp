#include "recorder/core/process_facts.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <unwind.h>

#include <cinttypes>
#include <climits>
#include <cstdlib>

#include "format/settings.h"
#include "format/small_file.h"
#include "recorder/core/clock.h"

namespace parallax::recorder {
namespace {

std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// Calls `visit` for each loaded object until it returns true. It must not throw.
template <class Visit>
bool any_object(Visit visit) {
  const auto call = [](dl_phdr_info* object, std::size_t, void* data) {
    return (*static_cast<Visit*>(data))(*object) ? 1 : 0;
  };
  return ::dl_iterate_phdr(call, &visit) != 0;
}

/// Programs that only start others.
bool only_starts_others(std::string_view name) {
  constexpr std::array<std::string_view, 27> kNames = {
      "sh",      "bash",    "dash",   "zsh",      "ksh",        "csh",       "tcsh",
      "busybox", "env",     "time",   "timeout",  "nice",       "nohup",     "stdbuf",
      "taskset", "numactl", "setsid", "unshare",  "xargs",      "make",      "ssh",
      "orted",   "prted",   "prte",   "parallax", "hwloc-bind", "slurmstepd"};
  return format::is_launcher_name(name) || name.starts_with("hydra_") ||
         std::ranges::count(kNames, name) != 0;
}

}  // namespace

std::vector<std::uint32_t> allowed_cpus() {
  std::array<cpu_set_t, 8> masks{};
  std::vector<std::uint32_t> cpus;
  if (::sched_getaffinity(0, sizeof masks, masks.data()) != 0) return cpus;
  for (std::uint32_t cpu = 0; cpu < 8 * sizeof masks; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof masks, masks.data())) cpus.push_back(cpu);
  }
  return cpus;
}

bool has_library(std::span<const std::string_view> starts) {
  return any_object([starts](const dl_phdr_info& object) {
    const std::string_view name = file_name_of(object.dlpi_name);
    return std::ranges::any_of(starts, [name](auto start) { return name.starts_with(start); });
  });
}

std::string library_at(std::uintptr_t address) {
  const char* path = "";
  any_object([&](const dl_phdr_info& object) {
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      const std::uintptr_t offset = address - object.dlpi_addr - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && offset < segment.p_memsz) path = object.dlpi_name;
    }
    return *path != '\0';
  });
  return path;
}

bool is_worth_recording(pid_t recorder) {
  const std::string path = program_path();
  const std::string_view name = file_name_of(path);
  const bool has_mpi = ::dlsym(RTLD_NEXT, "MPI_Init") != nullptr;
  ::dlerror();
  if (has_mpi || only_starts_others(name)) return false;
  constexpr std::array kSystem = {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib"};
  return ::getppid() == recorder || name.starts_with("python") ||
         std::ranges::none_of(kSystem, [&](const char* start) { return path.starts_with(start); });
}

bool is_in_signal_handler() {
  bool found = false;
  const auto visit = [](_Unwind_Context* context, void* result) {
    int was_interrupted = 0;
    _Unwind_GetIPInfo(context, &was_interrupted);
    *static_cast<bool*>(result) = was_interrupted != 0;
    return was_interrupted != 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &found);
  return found;
}

std::string program_path() {
  std::string path(PATH_MAX, '\0');
  path.resize(std::max<ssize_t>(0, ::readlink("/proc/self/exe", path.data(), path.size())));
  return path;
}

void describe_process(format::ProcessRecord& process) {
  utsname system{};
  ::uname(&system);
  process.program = program_path();
  process.host = system.nodename;
  process.clock =
      checksum(process.host + format::read_small_file("/proc/sys/kernel/random/boot_id") +
               format::read_small_file("/proc/self/timens_offsets")) |
      1;
  process.wall_clock_offset = clock_now(CLOCK_REALTIME) - clock_now();
  process.cpus = allowed_cpus();
}

std::uint64_t peak_memory() {
  // getrusage would report the launcher's peak if that was larger.
  constexpr std::string_view kField = "VmHWM:";
  const std::string status = format::read_small_file("/proc/self/status");
  const std::size_t at = status.find(kField);
  return at == std::string::npos
             ? 0
             : 1024 * std::strtoull(status.c_str() + at + kField.size(), nullptr, 10);
}

std::optional<Nanos> time_waited_for_cpu(pid_t thread) {
  Nanos waited = 0;
  const std::string figures =
      format::read_small_file("/proc/self/task/" + std::to_string(thread) + "/schedstat");
  if (std::sscanf(figures.c_str(), "%*d %" SCNd64, &waited) != 1) return std::nullopt;
  return waited;
}

}  // namespace parallax::recorder
