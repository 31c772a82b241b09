#include "recorder/core/process_facts.h"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cinttypes>
#include <climits>
#include <cstdlib>

#include "format/small_file.h"
#include "recorder/core/clock.h"

namespace parallax::recorder {
namespace {

std::vector<std::uint32_t> allowed_cpus() {
  std::array<cpu_set_t, 8> masks{};
  std::vector<std::uint32_t> cpus;
  if (::sched_getaffinity(0, sizeof masks, masks.data()) != 0) return cpus;
  for (std::uint32_t cpu = 0; cpu < 8 * sizeof masks; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof masks, masks.data())) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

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

std::optional<Nanos> time_waited_for_cpu() {
  Nanos waited = 0;
  const std::string figures = format::read_small_file("/proc/thread-self/schedstat");
  if (std::sscanf(figures.c_str(), "%*d %" SCNd64, &waited) != 1) return std::nullopt;
  return waited;
}

}  // namespace parallax::recorder
