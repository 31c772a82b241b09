#include "store/worlds.h"

namespace parallax::store {

std::vector<std::vector<StoredProcess*>> group_by_world(std::vector<StoredProcess>& processes) {
  std::vector<StoredProcess*> by_start;
  for (StoredProcess& process : processes) {
    if (!process.threads.empty()) by_start.push_back(&process);
  }
  std::ranges::stable_sort(by_start, {}, [](const StoredProcess* process) {
    // An imported run's worlds keep the order of its file.
    return process->record.clock == 0
               ? 0
               : process->threads.front().thread.life.begin + process->record.wall_clock_offset;
  });

  // Where the launcher gives its jobs no name, a rank that comes again belongs to a later job.
  std::map<std::tuple<std::uint64_t, Rank, Rank>, std::size_t> occurrences;
  std::map<std::tuple<std::uint64_t, Rank, std::size_t>, std::size_t> numbers;
  std::vector<std::vector<StoredProcess*>> worlds;
  for (StoredProcess* process : by_start) {
    const format::ProcessRecord& record = process->record;
    const std::size_t turn = occurrences[{record.world, record.world_size, record.rank}]++;
    const auto [number, is_new] =
        numbers.try_emplace({record.world, record.world_size, turn}, worlds.size());
    if (is_new) worlds.emplace_back();
    worlds[number->second].push_back(process);
  }
  for (std::vector<StoredProcess*>& world : worlds) {
    std::ranges::sort(world, {}, [](const StoredProcess* process) { return process->record.rank; });
  }
  return worlds;
}

}  // namespace parallax::store
