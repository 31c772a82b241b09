#include "analysis/core_sharing.h"

#include <map>

namespace parallax {
namespace {

using CpuSet = std::vector<std::uint32_t>;

/// Launchers bind to nested sets (core, socket, host). So it is enough to count, for each set in
/// use, the ranks confined to it.
CoreSharing::Crowd worst_crowd(const std::string& host, const std::map<CpuSet, std::size_t>& uses) {
  CoreSharing::Crowd worst{host, 1, 1};
  for (const auto& [cpus, ignored] : uses) {
    std::size_t ranks = 0;
    for (const auto& [other, count] : uses) ranks += std::ranges::includes(cpus, other) ? count : 0;
    if (ranks * worst.cores > worst.ranks * cpus.size()) worst = {host, ranks, cpus.size()};
  }
  return worst;
}

}  // namespace

CoreSharing find_core_sharing(const Run& run) {
  std::map<std::pair<std::uint32_t, std::string>, std::map<CpuSet, std::size_t>> hosts;
  Nanos waited = 0;
  Nanos lived = 0;
  for (const Process& process : run.processes) {
    if (!process.cpus.empty()) ++hosts[{process.world, process.host}][process.cpus];
    if (process.waited_for_cpu && process.init && process.finalize) {
      waited += *process.waited_for_cpu;
      lived += process.finalize->begin - process.init->end;
    }
  }
  CoreSharing sharing;
  // In a very short run, one interruption would look like a trend.
  constexpr Nanos kEnoughPerRank = 50'000'000;
  if (lived >= kEnoughPerRank * run.ranks()) {
    sharing.waiting_share = static_cast<double>(waited) / static_cast<double>(lived);
  }
  std::size_t crowded = 0;
  for (const auto& [key, uses] : hosts) {
    const CoreSharing::Crowd crowd = worst_crowd(key.second, uses);
    if (crowd.ranks <= crowd.cores) continue;
    if (crowded++ == 0 || crowd.ranks * sharing.crowd->cores > sharing.crowd->ranks * crowd.cores) {
      sharing.crowd = crowd;
    }
    sharing.crowd->hosts = crowded;
  }
  return sharing;
}

}  // namespace parallax
