#include "analysis/efficiency.h"

#include <fmt/core.h>

#include "store/words.h"

namespace parallax {
namespace {

/// An efficiency from a part of the ranks, or of the time, would be a different program's.
std::string obstacle(const Run& run, const Window& window, const Profile& profile) {
  if (!std::ranges::all_of(run.processes, &Process::recorded)) return "some ranks are missing";
  if (run.unrecorded.time) return "time was not measured";
  if (!run.unrecorded.useful_time.empty()) return run.unrecorded.useful_time;
  const auto computes = [&run](const World& world) {
    return std::ranges::any_of(run.threads_of(world.first_rank), &Thread::is_cpu);
  };
  if (std::ranges::count_if(run.worlds, computes) > 1) {
    std::string programs;
    for (std::size_t index = 0; index < std::min<std::size_t>(run.worlds.size(), 4); ++index) {
      const World& world = run.worlds[index];
      programs +=
          fmt::format("{}{} is {} on {}", index == 0 ? "" : ", ", index + 1,
                      Path(world.program).filename().string(), count_text(world.size, "rank"));
    }
    return fmt::format("the run holds {} MPI programs. Choose one with --program N ({})",
                       run.worlds.size(), programs);
  }
  Nanos known_until = kNever;
  for (std::size_t index = 0; index < run.threads.size(); ++index) {
    if (profile.threads[index].unknown == 0) continue;
    for (const Span hole : run.threads[index].holes) {
      if (window.span.overlap(hole) != 0) known_until = std::min(known_until, hole.begin);
    }
  }
  if (known_until != kNever) {
    std::string lack = "part of the timeline is missing";
    if (known_until - window.span.begin < 2000) return lack;
    return fmt::format("{}. For the intact part, use --window {:.6f}:{:.6f}", lack,
                       seconds(window.span.begin + 500), seconds(known_until - 500));
  }
  return window.span.length() == 0 ? "the window is empty" : "";
}

}  // namespace

Efficiency compute_efficiency(const Run& run, const Window& window, const Profile& profile) {
  Efficiency efficiency{.why_unknown = obstacle(run, window, profile)};
  double sum = 0;
  double threads = 0;
  for (std::size_t index = 0; index < run.threads.size(); ++index) {
    if (!run.threads[index].is_cpu) continue;
    const Nanos useful = profile.threads[index][Activity::compute];
    sum += static_cast<double>(useful);
    threads += 1;
    if (useful <= efficiency.most_useful) continue;
    efficiency.most_useful = useful;
    efficiency.busiest_rank = run.threads[index].rank;
  }
  if (efficiency.why_unknown.empty() && sum == 0) efficiency.why_unknown = "no thread computes";
  if (!efficiency.why_unknown.empty()) return efficiency;

  const auto most = static_cast<double>(efficiency.most_useful);
  efficiency.mean_useful = static_cast<Nanos>(sum / threads);
  efficiency.load_balance = sum / threads / most;
  efficiency.communication = most / static_cast<double>(window.span.length());
  efficiency.parallel = *efficiency.load_balance * *efficiency.communication;
  return efficiency;
}

}  // namespace parallax
