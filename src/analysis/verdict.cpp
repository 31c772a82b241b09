#include "analysis/verdict.h"

#include <fmt/core.h>

#include <cstring>

#include "store/words.h"

namespace parallax {
namespace {

std::string stop_text(const Run& run, const StopGroup& stop) {
  const std::string ranks = ranks_text(stop.ranks);
  if (stop.exited) return ranks + " exited without MPI_Finalize";
  if (!stop.inside) return ranks + " in the program's own code";
  return fmt::format("{} in {} from {}", ranks, run.regions[*stop.inside].name,
                     site_text(run.sites[stop.site]));
}

std::string partial_text(const Report& report) {
  constexpr std::size_t kMaxGroups = 8;
  const Run& run = *report.run;
  std::string text = run.job_end ? "This run is partial: the job ended early."
                                 : "This run is partial: the job was killed, or is still running.";
  constexpr Nanos kLongSilence = 2'000'000'000;
  if (run.job_end && *run.job_end - run.span.end > kLongSilence) {
    text += fmt::format(" No MPI call began or ended in its last {}.",
                        duration_text(*run.job_end - run.span.end));
  }
  text += " Last seen:";
  for (std::size_t index = 0; index < std::min(kMaxGroups, report.stops.size()); ++index) {
    text += (index == 0 ? " " : "; ") + stop_text(run, report.stops[index]);
  }
  if (report.stops.size() > kMaxGroups) {
    text += "; and " + count_text(report.stops.size() - kMaxGroups, "more place");
  }
  return text + ".";
}

std::string sharing_text(const CoreSharing& cores) {
  constexpr std::string_view kConsequence =
      "Time spent waiting for a core counts as computing or as MPI, so these figures blame the "
      "program unfairly.";
  if (!cores.crowd) {
    return fmt::format(
        "Ranks shared cores with other work: they waited for a core {} of the time. {}",
        percent_text(*cores.waiting_share), kConsequence);
  }
  const CoreSharing::Crowd& crowd = *cores.crowd;
  return fmt::format("Ranks shared cores: {} ran on {} of {}{}. {} Give each rank its own core.",
                     count_text(crowd.ranks, "rank"), count_text(crowd.cores, "core"), crowd.host,
                     crowd.hosts > 1 ? fmt::format(", one of {} crowded hosts", crowd.hosts) : "",
                     kConsequence);
}

}  // namespace

std::string state_verdict(const Report& report) {
  const Efficiency& efficiency = report.efficiency;
  if (!efficiency.parallel) return "Efficiency is unknown: " + efficiency.why_unknown + ".";
  const std::string computing =
      fmt::format("{} of the time went into computing", percent_text(*efficiency.parallel));
  if (report.cores.crowd) return computing + ", but the ranks had too few cores to judge by that.";
  if (report.threads == 1) return computing + ". One thread shows nothing about scaling.";
  if (*efficiency.parallel >= 0.9) return computing + ": little is lost to running in parallel.";
  // Of the time lost, this much lies between the mean thread and the busiest.
  const double imbalance = *efficiency.communication - *efficiency.parallel;
  if (imbalance > 1 - *efficiency.communication) {
    return fmt::format(
        "{}. The main loss is uneven work: rank {} computes for {}, the average {} "
        "for {}.",
        computing, efficiency.busiest_rank, duration_text(efficiency.most_useful),
        report.threads > report.run->processes.size() ? "thread" : "rank",
        duration_text(efficiency.mean_useful));
  }
  return fmt::format("{}. Even the busiest rank spends {} of the time communicating or waiting.",
                     computing, percent_text(1 - *efficiency.communication));
}

std::vector<Warning> list_warnings(const Report& report) {
  const Run& run = *report.run;
  std::vector<Warning> warnings;
  if (!report.stops.empty()) warnings.push_back({partial_text(report), true});
  warnings.insert(warnings.end(), run.warnings.begin(), run.warnings.end());
  if (report.cores.shared()) warnings.push_back({sharing_text(report.cores), true});
  if (report.cost && report.cost->share > 0.1) {
    warnings.push_back({fmt::format("The calls are so short that recording them took about {} of "
                                    "the time. Without the recorder the program is faster.",
                                    percent_text(report.cost->share)),
                        true});
  }
  if (const std::uint64_t count = report.profile.traffic.to_unknown_peers.count;
      count != 0 && !run.unrecorded.peers) {
    warnings.push_back({fmt::format(
        "{} went to another program or to an unknown rank. They are not in the matrix.",
        count_text(count, "message"))});
  }
  std::ranges::stable_sort(warnings, std::greater(), &Warning::serious);
  return warnings;
}

}  // namespace parallax
