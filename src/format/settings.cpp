#include "format/settings.h"

#include <sys/socket.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "format/small_file.h"

namespace parallax::format {
namespace {

/// Hydra (MPICH, Intel MPI, MVAPICH) names its job only in the arguments of the proxy that holds
/// the other end of PMI_FD.
std::optional<std::uint64_t> hydra_key() {
  const char* descriptor = std::getenv("PMI_FD");
  ucred proxy{};
  socklen_t size = sizeof proxy;
  if (descriptor == nullptr ||
      ::getsockopt(std::atoi(descriptor), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0) {
    return std::nullopt;
  }
  const std::string arguments = read_small_file("/proc/" + std::to_string(proxy.pid) + "/cmdline");
  const auto value_of = [&](std::string_view option) {
    const std::size_t at = arguments.find(option);
    const std::size_t value = at + option.size() + 1;
    return at == std::string::npos || value > arguments.size() ? "" : arguments.c_str() + value;
  };
  const std::string job = std::string(value_of("--control-port")) + value_of("--upstream-port");
  if (job.empty()) return std::nullopt;
  return mix(checksum(job), checksum(value_of("--pgid")));
}

}  // namespace

std::string Settings::text() const {
  std::string text = std::to_string(max_size);
  for (const std::int64_t number :
       std::array<std::int64_t, 5>{start, duration, totals_only, sample_rate, recorder_pid}) {
    text.append(",").append(std::to_string(number));
  }
  return text.append(",").append(id).append(",").append(counters).append(",").append(folder);
}

std::optional<Settings> Settings::from_environment() {
  const char* text = std::getenv(kSettingsVariable);
  Settings settings;
  std::array<char, 33> id{};
  int totals_only = 0;
  int used = 0;
  if (text == nullptr ||
      std::sscanf(text, "%" SCNu64 ",%" SCNd64 ",%" SCNd64 ",%d,%u,%d,%32[0-9a-f],%n",
                  &settings.max_size, &settings.start, &settings.duration, &totals_only,
                  &settings.sample_rate, &settings.recorder_pid, id.data(), &used) != 7 ||
      used == 0) {
    return std::nullopt;
  }
  const std::string_view rest = text + used;
  settings.totals_only = totals_only != 0;
  settings.id = id.data();
  settings.counters = rest.substr(0, rest.find(','));
  settings.folder = rest.substr(rest.find(',') + 1);
  return settings;
}

std::optional<std::uint64_t> launch_key() {
  if (const std::optional<std::uint64_t> key = hydra_key()) return key;
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string(value == nullptr ? "" : value);
  };
  const std::string requeued = variable("SLURM_RESTART_COUNT") + ".";
  // Open MPI 4 has only 16 bits of its own in a job's name, but it also makes up a random key.
  std::string job = variable("PMIX_NAMESPACE");
  if (!job.empty())
    return checksum(requeued + job + variable("OMPI_MCA_orte_precondition_transports"));
  job = variable("PALS_APID") + variable("ALPS_APP_ID") + variable("FLUX_JOB_ID");
  if (!job.empty()) return checksum(job);
  if (variable("SLURM_STEP_ID").empty()) return std::nullopt;
  return checksum(requeued + variable("SLURM_JOB_ID") + "." + variable("SLURM_STEP_ID"));
}

std::optional<Rank> launch_rank() {
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID"}) {
    if (const char* rank = std::getenv(name)) return std::atoi(rank);
  }
  // A batch script has SLURM_PROCID too, but is no step.
  const char* rank = std::getenv("SLURM_PROCID");
  if (rank == nullptr || std::getenv("SLURM_STEP_ID") == nullptr) return std::nullopt;
  return std::atoi(rank);
}

Rank launch_size() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* size = std::getenv(name)) return std::max(1, std::atoi(size));
  }
  return 1;
}

bool is_launcher_name(std::string_view name) {
  constexpr std::array<std::string_view, 8> kNames = {"mpirun", "mpiexec", "orterun", "prterun",
                                                      "srun",   "aprun",   "jsrun",   "ibrun"};
  return std::ranges::count(kNames, name.substr(0, name.find('.'))) != 0;
}

}  // namespace parallax::format
