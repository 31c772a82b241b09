#include "analysis/efficiency.h"

#include <fmt/core.h>

#include "analysis/openmp/from_totals.h"
#include "analysis/openmp/scan.h"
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

/// A quotient of factors passes 1 by rounding, but truly so if workers compute during MPI calls.
double rounded_to_one(double factor) {
  return factor > 1 && factor < 1.0001 ? 1 : factor;
}

/// The MPI part treats all that a master thread does outside MPI as useful.
void split_hybrid(const Run& run, const Window& window, const Profile& profile,
                  Efficiency& efficiency) {
  double sum = 0;
  double ranks = 0;
  Nanos most = 0;
  for (Rank rank = 0; rank < run.ranks(); ++rank) {
    if (std::ranges::none_of(run.threads_of(rank), &Thread::is_cpu)) continue;
    const std::uint32_t master = run.processes[rank].first_thread;
    const Nanos outside = std::max<Nanos>(
        0, window.span.overlap(run.threads[master].life) - profile.threads[master][Activity::mpi]);
    sum += static_cast<double>(outside);
    ranks += 1;
    most = std::max(most, outside);
  }
  if (most == 0) return;
  efficiency.mpi_load_balance = ratio(sum / ranks, most);
  efficiency.mpi_communication = ratio(most, window.span.length());
  efficiency.mpi = *efficiency.mpi_load_balance * *efficiency.mpi_communication;
  efficiency.openmp = rounded_to_one(*efficiency.parallel / *efficiency.mpi);
}

}  // namespace

void split_openmp(Efficiency& efficiency, const TeamLoss& loss, std::size_t threads) {
  if (!efficiency.openmp) return;
  const double useful = static_cast<double>(efficiency.mean_useful) * static_cast<double>(threads);
  const double busy = useful + static_cast<double>(loss.overhead);
  const double overhead = ratio(useful, busy);
  const double balance = ratio(busy, busy + static_cast<double>(loss.imbalance));
  efficiency.openmp_overhead = overhead;
  efficiency.openmp_load_balance = balance;
  efficiency.openmp_serial = rounded_to_one(ratio(*efficiency.openmp, overhead * balance));
}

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
  const bool teams = openmp::has_teams(profile);
  if (teams || threads > run.ranks()) split_hybrid(run, window, profile, efficiency);
  if (teams)
    split_openmp(efficiency, openmp::estimate_loss(run, profile),
                 static_cast<std::size_t>(threads));
  return efficiency;
}

}  // namespace parallax
