#include "analysis/core_sharing.h"

#include <fmt/core.h>

#include <map>

#include "store/words.h"

namespace parallax {
namespace {

using CpuSet = std::vector<std::uint32_t>;
using Crowd = CoreSharing::Crowd;

/// Launchers and runtimes bind to nested sets (core, socket, host). So it is enough to count, for
/// each set in use, the threads confined to it.
Crowd worst_crowd(const std::string& host, const std::map<CpuSet, std::size_t>& uses) {
  Crowd worst{host, 1, 1};
  for (const auto& [cpus, ignored] : uses) {
    std::size_t threads = 0;
    for (const auto& [other, count] : uses)
      threads += std::ranges::includes(cpus, other) ? count : 0;
    if (threads * worst.cores > worst.threads * cpus.size()) worst = {host, threads, cpus.size()};
  }
  return worst;
}

std::optional<Crowd> find_crowd(const Run& run, bool of_ranks) {
  std::map<std::pair<std::uint32_t, std::string>, std::map<CpuSet, std::size_t>> hosts;
  for (const Thread& thread : run.threads) {
    if (of_ranks ? thread.number != 0 : !thread.is_cpu) continue;
    const Process& process = run.processes[thread.rank];
    const CpuSet& cpus = of_ranks || thread.cpus.empty() ? process.cpus : thread.cpus;
    if (!cpus.empty()) ++hosts[{process.world, process.host}][cpus];
  }
  std::optional<Crowd> worst;
  std::size_t crowded = 0;
  for (const auto& [key, uses] : hosts) {
    const Crowd crowd = worst_crowd(key.second, uses);
    if (crowd.threads <= crowd.cores) continue;
    if (crowded++ == 0 || crowd.threads * worst->cores > worst->threads * crowd.cores)
      worst = crowd;
    worst->hosts = crowded;
    worst->of_ranks = of_ranks;
  }
  return worst;
}

/// For how long a thread was kept off its core, and the span in which that was measured.
struct CoreWait {
  Nanos time = 0;
  Span during;
};

std::optional<CoreWait> core_wait(const Run& run, const Thread& thread) {
  const Process& process = run.processes[thread.rank];
  if (thread.number == 0 && process.waited_for_cpu && process.init && process.finalize)
    return CoreWait{*process.waited_for_cpu, {process.init->end, process.finalize->begin}};
  if (!thread.is_cpu || !thread.waited_for_cpu) return std::nullopt;
  return CoreWait{*thread.waited_for_cpu, thread.life};
}

bool is_threaded(const Run& run) {
  return std::ranges::count(run.threads, true, &Thread::is_cpu) > run.ranks();
}

void word_crowd(const Run& run, const Crowd& crowd, Finding& finding) {
  finding.ranks.clear();
  for (Rank rank = 0; rank < run.ranks(); ++rank) {
    if (crowd.hosts > 1 || run.processes[rank].host == crowd.host) finding.ranks.push_back(rank);
  }
  finding.headline =
      fmt::format("{} share {}", count_text(crowd.threads, crowd.of_ranks ? "rank" : "thread"),
                  count_text(crowd.cores, "core"));
  if (crowd.of_ranks) {
    finding.advice =
        "Start no more ranks than there are cores, bind each to its own (mpirun --bind-to core), "
        "and record again.";
  } else if (run.worlds.front().without_mpi) {
    finding.advice =
        "Give each thread a core: check OMP_NUM_THREADS, OMP_PLACES, OMP_PROC_BIND and the cores "
        "that the job was given (srun --cpus-per-task). The gain assumes that there are enough.";
  } else {
    finding.advice =
        "Give each rank as many cores as it has threads (srun --cpus-per-task=N, or Open MPI's "
        "--map-by slot:PE=N; by default it may bind a rank to one core), or lower OMP_NUM_THREADS.";
  }
}

}  // namespace

CoreSharing find_core_sharing(const Run& run) {
  Nanos waited = 0;
  Nanos lived = 0;
  Nanos measured = 0;
  for (const Thread& thread : run.threads) {
    const std::optional<CoreWait> wait = core_wait(run, thread);
    if (!wait) continue;
    waited += wait->time;
    lived += wait->during.length();
    ++measured;
  }
  CoreSharing sharing{find_crowd(run, true)};
  // In a very short run, one interruption would look like a trend.
  constexpr Nanos kEnoughPerThread = 50'000'000;
  if (lived >= kEnoughPerThread * std::max<Nanos>(measured, run.ranks()))
    sharing.waiting_share = ratio(waited, lived);
  // Threads that take turns, or mostly sleep, can share a core without harm.
  if (!sharing.crowd && (measured == 0 || ratio(waited, lived) > 0.02))
    sharing.crowd = find_crowd(run, false);
  return sharing;
}

std::optional<Finding> sharing_finding(const Run& run, Span window, const CoreSharing& cores) {
  RankTimes waits;
  const Thread* worst = nullptr;
  Nanos longest = 0;
  for (Rank rank = 0; rank < run.ranks(); ++rank) {
    Nanos most = 0;
    for (const Thread& thread : run.threads_of(rank)) {
      const std::optional<CoreWait> wait = core_wait(run, thread);
      if (!wait) continue;
      const double share = std::min(1.0, ratio(wait->time, wait->during.length()));
      const auto time =
          static_cast<Nanos>(share * static_cast<double>(window.overlap(wait->during)));
      most = std::max(most, time);
      if (time > longest) std::tie(longest, worst) = std::pair(time, &thread);
    }
    waits.push_back({rank, most});
  }
  Finding finding{Cause::oversubscription, longest, {}, leading_ranks(by_time(waits), 0.5)};
  const bool threaded = is_threaded(run);
  const bool alone = run.worlds.front().without_mpi;
  if (const std::optional<Crowd>& crowd = cores.crowd) {
    const auto by_count = static_cast<Nanos>(static_cast<double>(window.length()) *
                                             (1 - ratio(crowd->cores, crowd->threads)));
    if (worst == nullptr) finding.gain = by_count;
    word_crowd(run, *crowd, finding);
  } else {
    if (!cores.waiting_share || ratio(finding.gain, window.length()) < 0.05) return std::nullopt;
    finding.headline =
        "Other work took the cores of " + (alone ? "the program" : ranks_text(finding.ranks));
    finding.advice = "Record again on cores that nothing else uses";
    finding.advice +=
        alone ? "." : ", and check that ranks times threads does not exceed the cores.";
  }
  if (worst == nullptr) {
    finding.evidence = "They had to take turns.";
    return finding;
  }
  const std::string who = !threaded ? (alone ? "It" : fmt::format("Rank {}", worst->rank))
                          : alone   ? fmt::format("Thread {}", worst->number)
                                  : fmt::format("Thread {} of rank {}", worst->number, worst->rank);
  finding.evidence = fmt::format("{} was ready to run, but kept off its core, for {}.", who,
                                 duration_text(longest));
  return finding;
}

}  // namespace parallax
