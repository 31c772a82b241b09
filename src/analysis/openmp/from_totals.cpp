#include "analysis/openmp/from_totals.h"

#include <fmt/core.h>

#include "analysis/diagnosis/survey.h"
#include "analysis/openmp/round.h"
#include "analysis/openmp/wording.h"
#include "store/words.h"

namespace parallax::openmp {
namespace {

/// In elapsed time.
struct RankEstimate {
  Nanos threads = 0;
  Nanos serial = 0;  ///< what sharing the serial work would save
  Nanos imbalance = 0;
  Nanos contention = 0;
  Nanos overhead = 0;
};

RankEstimate estimate_rank(const Run& run, const Profile& profile, Rank rank) {
  const Process& process = run.processes[rank];
  RankEstimate estimate;
  TeamTime sum;
  Nanos most = 0;
  for (const ThreadTime& time :
       std::span(profile.threads).subspan(process.first_thread, process.thread_count)) {
    if (time.team.bodies == 0) continue;
    ++estimate.threads;
    sum.useful += time.team.useful;
    sum.locking += time.team.locking;
    sum.scheduling += time.team.scheduling;
    sum.tasks += time.team.tasks;
    most = std::max(most, time.team.useful);
  }
  if (estimate.threads == 0) return estimate;
  const ThreadTime& master = profile.threads[team_starter(run, profile, rank)];
  const TeamTime& own = master.team;
  const auto rounds = static_cast<Nanos>(own.bodies + own.barriers);
  const Nanos serial = master[Activity::compute] - own.useful;
  if (serial > kShortestStretch * static_cast<Nanos>(own.bodies))
    estimate.serial = serial - serial / estimate.threads;

  const Nanos inside = own.useful + own.waiting + own.locking + own.scheduling;
  const Nanos mean = sum.useful / estimate.threads;
  estimate.contention = sum.locking / estimate.threads;
  estimate.overhead = sum.scheduling / estimate.threads;
  const Nanos waiting = std::max<Nanos>(0, inside - mean - estimate.contention - estimate.overhead);
  const bool small =
      inside < kSmallPiece * rounds || sum.useful < kSmallPiece * static_cast<Nanos>(sum.tasks);
  const bool queues = 2 * estimate.contention > waiting;
  estimate.imbalance = small || queues ? std::min(waiting, most - mean) : waiting;
  if (small && 2 * estimate.imbalance < waiting) estimate.imbalance = 0;  // it is jitter
  (queues ? estimate.contention : estimate.overhead) += waiting - estimate.imbalance;
  return estimate;
}

/// The construct's place with most time, if it has most of that construct's time.
std::optional<Place> main_place(const Run& run, const Profile& profile, Construct construct) {
  const CallTotal* first = nullptr;
  Nanos all = 0;
  for (const CallTotal& calls : profile.sites) {
    if (run.regions[calls.region].construct != construct) continue;
    if (first == nullptr) first = &calls;
    all += calls.time;
  }
  if (first == nullptr || ratio(first->time, all) < 0.8) return std::nullopt;
  return Place{first->region, first->site};
}

}  // namespace

TeamLoss estimate_loss(const Run& run, const Profile& profile) {
  TeamLoss loss;
  for (Rank rank = 0; rank < run.ranks(); ++rank) {
    const RankEstimate estimate = estimate_rank(run, profile, rank);
    loss.imbalance += estimate.threads * estimate.imbalance;
    loss.overhead += estimate.threads * (estimate.contention + estimate.overhead);
  }
  return loss;
}

std::vector<Finding> estimate_findings(const Run& run, const Profile& profile) {
  std::vector<RankEstimate> estimates;
  estimates.reserve(run.processes.size());
  for (Rank rank = 0; rank < run.ranks(); ++rank)
    estimates.push_back(estimate_rank(run, profile, rank));
  std::vector<Finding> findings;
  const auto add = [&](Cause cause, Nanos RankEstimate::*part, const char* headline,
                       const char* preposition, std::optional<Place> place) {
    RankTimes saved;
    for (Rank rank = 0; rank < run.ranks(); ++rank) {
      if (estimates[rank].threads > 1) saved.push_back({rank, estimates[rank].*part});
    }
    saved = by_time(std::move(saved));
    if (saved.empty()) return;
    findings.push_back(
        {cause, diagnosis::total(saved) / run.ranks(),
         place ? parallax::location_of(run, *place) : SourceLocation(), leading_ranks(saved, 0.25),
         place ? fmt::format("{} {} {}", headline, preposition, place_text(run, *place)) : headline,
         "The gain is an estimate from each thread's totals. A timeline would tell more.",
         usual_advice(cause)});
  };
  // The lesser regions may hold all the waiting, so one is named only if it dominates that too.
  std::optional<Place> region = main_place(run, profile, Construct::body);
  const std::optional<Place> waits_in = main_place(run, profile, Construct::parallel);
  const bool same = region && waits_in && region->site == waits_in->site;
  add(Cause::serial_section, &RankEstimate::serial,
      "Only one thread works outside the parallel regions", "", std::nullopt);
  add(Cause::openmp_imbalance, &RankEstimate::imbalance, "Threads have uneven work", "in",
      same ? region : std::nullopt);
  add(Cause::lock_contention, &RankEstimate::contention, "Threads wait their turn", "at",
      main_place(run, profile, Construct::acquire));
  add(Cause::openmp_overhead, &RankEstimate::overhead, "The pieces of work are too small", "in",
      same ? region : std::nullopt);
  return findings;
}

}  // namespace parallax::openmp
