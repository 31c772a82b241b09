#include "store/worlds.h"

#include <fmt/format.h>

#include "store/words.h"

namespace parallax::store {
namespace {

bool is_without_mpi(const std::vector<StoredProcess*>& world) {
  return world.front()->record.without_mpi;
}

Nanos cpu_time_of(const std::vector<StoredProcess*>& world) {
  Nanos time = 0;
  for (const StoredThread& thread : world.front()->threads) {
    if (thread.state) time = std::min(kMaxTime, time + thread.state->milestones.cpu_time);
  }
  return time;
}

}  // namespace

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
    if (record.without_mpi) {
      worlds.push_back({process});
      continue;
    }
    const std::size_t turn = occurrences[{record.world, record.world_size, record.rank}]++;
    const auto [number, is_new] =
        numbers.try_emplace({record.world, record.world_size, turn}, worlds.size());
    if (is_new) worlds.emplace_back();
    worlds[number->second].push_back(process);
  }
  for (std::vector<StoredProcess*>& world : worlds) {
    std::ranges::sort(world, {}, [](const StoredProcess* process) { return process->record.rank; });
  }
  std::ranges::stable_sort(worlds, {}, is_without_mpi);
  return worlds;
}

std::string keep_main_programs(std::vector<std::vector<StoredProcess*>>& worlds) {
  constexpr Nanos kNotable = 100'000'000;
  constexpr std::size_t kMostNamed = 4;
  const bool has_mpi = !is_without_mpi(worlds.front());
  const auto* busiest = &*std::ranges::max_element(worlds, {}, cpu_time_of);
  const Nanos least = std::max(kNotable, has_mpi ? 0 : cpu_time_of(*busiest) / 20);
  std::vector<std::vector<StoredProcess*>> kept;
  std::vector<std::string> others;
  for (const std::vector<StoredProcess*>& world : worlds) {
    if (has_mpi ? !is_without_mpi(world) : &world == busiest) {
      kept.push_back(world);
    } else if (cpu_time_of(world) >= least) {
      others.push_back(fmt::format("{} is {}", &world - worlds.data() + 1,
                                   Path(world.front()->record.program).filename().string()));
    }
  }
  worlds = std::move(kept);
  if (others.empty()) return "";
  const std::string count = count_text(others.size(), "other program");
  others.resize(std::min(others.size(), kMostNamed));
  return fmt::format("The run also holds {} without MPI. Choose one with --program N ({}).", count,
                     fmt::join(others, ", "));
}

}  // namespace parallax::store
