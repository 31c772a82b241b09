#include "import/tau/survey.h"

#include <fmt/core.h>

#include <atomic>

#include "import/tau/timer_name.h"
#include "store/parallel.h"

namespace parallax::import::tau {
namespace {

using Threads = std::vector<SurveyedThread>;

void read_thread(const Path& folder, SurveyedThread& thread) {
  ProfileFile file = read_profile_file(folder / thread.file.name);
  thread.is_time = file.is_time;
  thread.metadata = std::move(file.metadata);
  thread.lacks_timers = file.lacks_timers;
  Nanos longest = 0;
  Nanos nested = 0;
  Nanos other_mpi = 0;
  bool has_paths = false;
  for (Timer& timer : file.timers) {
    if (!file.is_time) timer.exclusive = timer.inclusive = 0;
    const TimerKind kind = kind_of(timer);
    has_paths |= kind == TimerKind::call_path;
    if (kind != TimerKind::function) continue;
    thread.duration += timer.exclusive;
    longest = std::max(longest, timer.inclusive);
    const format::RegionDefinition region = region_of(timer.name);
    thread.has_barriers |= is_barrier(region);
    if (region.activity != Activity::mpi) continue;
    thread.calls_mpi = true;
    thread.mpi_throttled |= is_throttled(timer);
    const MpiRole role = role_of(region);
    if (role != MpiRole::init && role != MpiRole::finalize) {
      other_mpi += timer.exclusive;
      continue;
    }
    // MPI_Init may be built on MPI_Init_thread, so the longest is the outermost.
    std::optional<Nanos>& milestone = role == MpiRole::init ? thread.init : thread.finalize;
    milestone = std::max(milestone.value_or(0), timer.inclusive);
    nested -= timer.exclusive;
  }
  const Nanos milestones = thread.init.value_or(0) + thread.finalize.value_or(0);
  thread.duration = std::max({thread.duration, longest, milestones});
  thread.outside_mpi =
      std::max<Nanos>(0, thread.duration - other_mpi - (has_paths ? -nested : milestones));
  if (!has_paths) thread.maybe_in_milestones = std::min(nested + milestones, other_mpi);
}

/// TAU overwrites its files, so a run with fewer ranks leaves the rest of the previous one's.
bool is_stale(const SurveyedThread& thread, const SurveyedThread& first) {
  if (!thread.metadata.started_us || !first.metadata.started_us) return false;
  constexpr std::uint64_t kClocksMayDiffer = 60'000'000;
  constexpr std::uint64_t kLaunchMayTake = 1'000'000;
  const bool same_clock = thread.is_time && thread.metadata.host == first.metadata.host;
  return *thread.metadata.started_us + static_cast<std::uint64_t>(thread.duration / 1000) +
             (same_clock ? kLaunchMayTake : kClocksMayDiffer) <
         *first.metadata.started_us;
}

/// Only a rank's last threads, and the last ranks, can be left over.
void drop_stale(Survey& result) {
  Threads& threads = result.threads;
  Threads kept;
  for (std::size_t index = threads.size(); index-- > 0;) {
    SurveyedThread& thread = threads[index];
    const bool is_last = kept.empty() || (thread.file.id.thread != 0 &&
                                          kept.back().file.id.node != thread.file.id.node);
    if (is_last && index != 0 && is_stale(thread, threads.front())) {
      result.stale.push_back(thread.file.name);
    } else {
      kept.push_back(std::move(thread));
    }
  }
  std::ranges::reverse(kept);
  std::ranges::reverse(result.stale);
  threads = std::move(kept);
}

void number_ranks(const Path& folder, Survey& result) {
  constexpr std::int64_t kMaxMissing = 1 << 16;
  std::int64_t found = 0;
  for (std::size_t index = 0; index < result.threads.size(); ++index) {
    SurveyedThread& thread = result.threads[index];
    const std::int64_t node = thread.file.id.node;
    thread.is_master = index == 0 || node != result.threads[index - 1].file.id.node;
    found += thread.is_master ? 1 : 0;
    if (node - found >= kMaxMissing) {
      throw Error(fmt::format("{} claims to be rank {}, but only {} ranks before it have a file",
                              (folder / thread.file.name).string(), node, found - 1));
    }
    thread.rank = static_cast<Rank>(std::max<std::int64_t>(0, node));
    result.ranks = thread.rank + 1;
  }
}

/// Ranks leave MPI_Init together. A rank that lived and computed longer than the others, while they
/// waited for it in MPI_Init, spent that time on its start-up, which is kept out of the window.
void place_in_time(Threads& threads) {
  Nanos longest_init = 0;
  Nanos shortest_rest = kNever;
  Nanos least_work = kNever;
  for (const SurveyedThread& thread : threads) {
    if (!thread.is_master || !thread.init) continue;
    longest_init = std::max(longest_init, *thread.init);
    shortest_rest = std::min(shortest_rest, thread.duration - *thread.init);
    least_work = std::min(least_work, thread.outside_mpi);
  }
  const SurveyedThread* master = &threads.front();
  for (SurveyedThread& thread : threads) {
    if (!thread.is_master) {
      thread.begin = std::clamp<Nanos>(master->end() - thread.duration, 0, longest_init);
      continue;
    }
    master = &thread;
    if (!thread.init) continue;
    const Nanos rest = thread.duration - *thread.init;
    const Nanos start_up =
        std::min({rest - shortest_rest, longest_init - *thread.init,
                  thread.outside_mpi - least_work, rest - thread.finalize.value_or(0)});
    thread.init_end = longest_init;
    thread.begin = longest_init - *thread.init - start_up;
  }
}

bool can_set_window_apart(const Threads& threads) {
  constexpr Nanos kNegligibleFraction = 50;
  return std::ranges::all_of(threads, [](const SurveyedThread& thread) {
    const Nanos between = thread.duration - thread.init.value_or(0) - thread.finalize.value_or(0);
    return thread.maybe_in_milestones <= between / kNegligibleFraction;
  });
}

std::string why_no_useful_time(const Survey& result) {
  for (const SurveyedThread& thread : result.threads) {
    const std::string& name = thread.file.name;
    if (thread.lacks_timers) return name + " is cut short";
    if (thread.is_master && thread.file.id.thread != 0) {
      return fmt::format("the first thread of rank {} has no file", thread.rank);
    }
    if (thread.mpi_throttled) return "TAU stopped timing some MPI calls. Run with TAU_THROTTLE=0";
    if (thread.is_master && result.ranks > 1 && !thread.calls_mpi) {
      return name + " has no MPI timers, so computing cannot be told from communicating";
    }
    if (!thread.is_master && !thread.metadata.on_gpu && !thread.has_barriers) {
      return name + " has no OpenMP barrier timers, so computing cannot be told from waiting";
    }
  }
  if (result.has_window) return "";
  return "other calls ran inside MPI_Init or MPI_Finalize, and only TAU_CALLPATH=1 would tell "
         "which";
}

}  // namespace

Survey survey(const Path& folder, Progress& progress, double share) {
  Survey result;
  const std::vector<ThreadFile> files = list_threads(folder);
  if (files.empty()) throw Error(folder.string() + " holds no file named profile.N.C.T");
  for (const ThreadFile& file : files) {
    if (file.id.node < 0 && files.back().id.node >= 0) {
      result.unranked.push_back(file.name);
    } else {
      result.threads.push_back({file});
    }
  }
  number_ranks(folder, result);  // refuses absurd numbers before any file is read
  std::atomic<std::size_t> done = 0;
  parallel_for(result.threads.size(), [&](std::size_t index) {
    read_thread(folder, result.threads[index]);
    progress.show(share * static_cast<double>(++done) / static_cast<double>(files.size()));
  });
  drop_stale(result);
  number_ranks(folder, result);
  place_in_time(result.threads);
  result.has_window = can_set_window_apart(result.threads);
  result.why_no_useful_time = why_no_useful_time(result);
  return result;
}

}  // namespace parallax::import::tau
