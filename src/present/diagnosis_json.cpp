#include "present/diagnosis_json.h"

#include "analysis/openmp/team_insides.h"
#include "analysis/openmp/wording.h"
#include "present/resources_json.h"

namespace parallax {
namespace {

/// Beyond these, the lists would outgrow the run's own summary.
constexpr std::size_t kMaxEntries = 100;
constexpr std::size_t kMaxRanks = 64;

Json times_json(const RankTimes& times) {
  Json list = Json::array();
  for (const auto [rank, time] : at_most(times, kMaxRanks))
    list.push_back({{"rank", rank}, {"time_s", seconds(time)}});
  return list;
}

Json place_json(const Run& run, const Place& place) {
  Json json{{"call", place.call ? Json(run.regions[*place.call].name) : Json()}};
  add_location(json, location_of(run, place));
  return json;
}

Json kinds_json(const WaitTimes* waits) {
  Json json;
  for (std::size_t kind = 0; kind < kWaitKindCount; ++kind) {
    json[name_of(static_cast<WaitKind>(kind)) + std::string("_s")] =
        waits == nullptr ? Json() : Json(seconds((*waits)[kind]));
  }
  return json;
}

Json sites_json(const Run& run, const Diagnosis& diagnosis) {
  Json list = Json::array();
  for (const WaitSite& site : at_most(diagnosis.wait_sites, kMaxEntries)) {
    Json entry{{"kind", name_of(site.kind)}, {"time_s", seconds(site.time)}};
    entry.update(place_json(run, site.place));
    entry["ranks"] = times_json(site.ranks);
    list.push_back(entry);
  }
  return list;
}

Json regions_json(const Run& run, const Diagnosis& diagnosis) {
  Json list = Json::array();
  for (const CodeRegion& region : at_most(diagnosis.regions, kMaxEntries)) {
    Json entry{{"number", list.size() + 1},
               {"from", place_json(run, region.from)},
               {"to", place_json(run, region.to)},
               {"count", region.count},
               {"time_s", seconds(region.time)},
               {"ranks", region.ranks.size()},
               {"min_time_s", seconds(region.ranks.back().time)},
               {"max_time_s", seconds(region.ranks.front().time)},
               {"max_rank", region.ranks.front().rank},
               {"growth", or_null(region.growth)},
               {"critical_path_s", seconds(region.on_critical_path)},
               {"waiting_caused_s", seconds(region.waiting_caused)},
               {"caused_by", times_json(region.causing_ranks)}};
    add_location(entry, location_of(run, region));
    list.push_back(entry);
  }
  return list;
}

Json threads_json(const Run& run, const std::vector<ThreadWork>& all) {
  std::vector<ThreadWork> threads = all;
  std::ranges::stable_sort(threads, std::greater(), &ThreadWork::useful);
  Json list = Json::array();
  for (const ThreadWork& work : at_most(threads, kMaxRanks)) {
    const Thread& thread = run.threads[work.thread];
    list.push_back(
        {{"rank", thread.rank}, {"thread", thread.number}, {"useful_s", seconds(work.useful)}});
    if (has_counters(run)) add_hardware_counters(list.back(), run, openmp::counters_of({&work, 1}));
  }
  return list;
}

Json parallel_json(const Run& run, const OpenMpProfile& profile) {
  Json list = Json::array();
  for (const ParallelRegion& region : at_most(profile.regions, kMaxEntries)) {
    Json entry;
    add_location(entry, location_of(run, region.place));
    entry.update({{"count", region.count},
                  {"ranks", region.ranks},
                  {"time_s", seconds(region.time)},
                  {"min_team", region.smallest_team},
                  {"max_team", region.largest_team},
                  {"imbalance_s", seconds(region.imbalance)},
                  {"contention_s", seconds(region.contention)},
                  {"overhead_s", seconds(region.overhead)},
                  {"useful_s", seconds(region.useful)},
                  {"barrier_s", seconds(region.barrier_wait)},
                  {"lock_s", seconds(region.locking)},
                  {"schedule_s", seconds(region.scheduling)},
                  {"chunks", region.chunks},
                  {"tasks", region.tasks}});
    add_hardware_counters(entry, run, openmp::counters_of(region.threads));
    entry["hot_spot"] = hot_spot_json(region.hot_spot);
    entry["threads"] = threads_json(run, region.threads);
    list.push_back(entry);
  }
  return list;
}

Json serial_json(const Run& run, const OpenMpProfile& profile) {
  Json list = Json::array();
  for (const SerialStretch& stretch : at_most(profile.stretches, kMaxEntries)) {
    Json entry;
    add_location(entry, openmp::location_of(run, stretch));
    entry.update({{"from", place_json(run, stretch.from)},
                  {"to", place_json(run, stretch.to)},
                  {"count", stretch.count},
                  {"ranks", stretch.threads.size()},
                  {"time_s", seconds(stretch.time)},
                  {"useful_s", seconds(stretch.useful)}});
    add_hardware_counters(entry, run, openmp::counters_of(stretch.threads));
    entry["hot_spot"] = hot_spot_json(stretch.hot_spot);
    list.push_back(entry);
  }
  return list;
}

Json iterations_json(const Iterations& loop) {
  Json phases = Json::array();
  for (const Iterations::Phase& phase : loop.phases) {
    phases.push_back({{"first", static_cast<std::uint64_t>(phase.first)},
                      {"iteration_s", seconds(phase.length)},
                      {"load_balance", phase.load_balance}});
  }
  return {{"count", loop.count},
          {"region", loop.region + 1},
          {"share", loop.share},
          {"phases", phases},
          {"drift", or_null(loop.drift)}};
}

Json hang_json(const Report& report) {
  if (report.waiters.empty()) return {};
  Json waiters = Json::array();
  for (const Waiter& waiter : report.waiters) {
    Json entry{{"rank", waiter.rank}};
    entry.update(place_json(*report.run, waiter.place));
    entry["waits_for"] = waiter.waits_for.empty() ? Json() : Json(waiter.waits_for);
    waiters.push_back(entry);
  }
  return {{"waiting", waiters}, {"cycle", report.deadlock_cycle}};
}

Json clocks_json(const Report& report) {
  const std::optional<ClockAlignment>& alignment = report.run->alignment;
  const std::optional<Diagnosis>& diagnosis = report.diagnosis;
  return {{"offset_s", alignment ? Json(seconds(alignment->largest_offset)) : Json()},
          {"drift", alignment ? Json(alignment->largest_drift) : Json()},
          {"violations", diagnosis ? Json(diagnosis->clock_violations) : Json()},
          {"repair_s", diagnosis && report.clocks_repaired
                           ? Json(seconds(diagnosis->largest_clock_shift))
                           : Json()}};
}

}  // namespace

Json waits_json(const Report& report) {
  Json waits = kinds_json(report.diagnosis ? &report.diagnosis->waits : nullptr);
  waits["omp_barrier_s"] = report.openmp ? Json(seconds(report.openmp->barrier_wait)) : Json();
  Nanos polling = 0;
  for (const CallTotal& calls : report.profile.functions) polling += calls.polling;
  const format::Unrecorded& lacks = report.run->unrecorded;
  waits["polling_s"] = lacks.timeline || lacks.polls ? Json() : Json(seconds(polling));
  return waits;
}

Json findings_json(const Report& report) {
  // A profile's findings come from its efficiency. Without that, none were looked for.
  if (report.run->unrecorded.timeline && !report.efficiency.parallel) return {};
  Json list = Json::array();
  for (const Finding& finding : report.findings) {
    Json entry{{"kind", name_of(finding.cause)}, {"gain_s", seconds(finding.gain)}};
    add_location(entry, finding.location);
    entry["ranks"] = finding.ranks;
    entry["text"] = finding.headline + ". " + finding.evidence + " " + finding.advice;
    list.push_back(entry);
  }
  return list;
}

void add_diagnosis(Json& json, const Report& report) {
  for (const char* key :
       {"wait_sites", "regions", "iterations", "critical_path", "ideal_network_s"})
    json[key] = nullptr;
  json["parallel_regions"] = report.openmp ? parallel_json(*report.run, *report.openmp) : Json();
  json["serial_stretches"] = report.openmp ? serial_json(*report.run, *report.openmp) : Json();
  json["clocks"] = clocks_json(report);
  json["hang"] = hang_json(report);
  const std::optional<Diagnosis>& diagnosis = report.diagnosis;
  for (std::size_t rank = 0; rank < json["ranks"].size(); ++rank) {
    json["ranks"][rank]["waits"] = diagnosis ? kinds_json(&diagnosis->waits_by_rank[rank]) : Json();
  }
  if (!diagnosis) return;
  const CriticalPath& path = diagnosis->critical_path;
  json["wait_sites"] = sites_json(*report.run, *diagnosis);
  json["regions"] = regions_json(*report.run, *diagnosis);
  if (diagnosis->iterations) json["iterations"] = iterations_json(*diagnosis->iterations);
  json["critical_path"] = {
      {"time_s", seconds(path.computing + path.other)},
      {"computing_s", seconds(path.computing)},
      {"ranks", times_json(path.ranks)},
      {"waiting_caused_by_transfers_s", seconds(diagnosis->waiting_on_transfers)}};
  json["ideal_network_s"] = seconds(diagnosis->ideal_network_time);
}

}  // namespace parallax
