#include "present/report_json.h"

#include "present/diagnosis_json.h"
#include "present/resources_json.h"
#include "present/run_title.h"

namespace parallax {
namespace {

Json time_json(const Run& run, Nanos time) {
  return run.unrecorded.time ? Json() : Json(seconds(time));
}

Json run_json(const Report& report) {
  const Run& run = *report.run;
  Json stops = Json::array();
  for (const StopGroup& stop : report.stops) {
    Json entry{{"ranks", stop.ranks},
               {"call", stop.inside ? Json(run.regions[*stop.inside].name) : Json()}};
    add_location(entry, run.sites[stop.site]);
    stops.push_back(entry);
  }
  const Nanos outside = run.span.length() - report.window.span.length();
  const bool cores_known = !run.processes.front().cpus.empty() || report.cores.shared();
  return {{"ranks", run.ranks()},
          {"threads", report.threads + threads_standing_by(run)},
          {"threads_standing_by", threads_standing_by(run)},
          {"elapsed_s", time_json(run, report.window.span.length())},
          {"complete", report.complete},
          {"warnings", texts_json(report.warnings)},
          {"source", run.recording.source},
          {"command", run.recording.command},
          {"mpi", or_null(run.worlds.front().library)},
          {"programs", run.worlds.size()},
          {"hosts", report.hosts == 0 ? Json() : Json(report.hosts)},
          {"window_start_s", time_json(run, report.window.span.begin)},
          {"window_end_s", time_json(run, report.window.span.end)},
          {"outside_window_s",
           outside == 0 && run.unrecorded.timeline ? Json() : Json(seconds(outside))},
          {"shared_cores", cores_known ? Json(report.cores.shared()) : Json()},
          {"stopped_in", stops}};
}

Json ranks_json(const Report& report) {
  const Run& run = *report.run;
  Json ranks = Json::array();
  for (Rank rank = 0; rank < run.ranks(); ++rank) {
    const Process& process = run.processes[rank];
    Nanos useful = 0;
    Nanos mpi = 0;
    bool known = process.recorded() && !run.unrecorded.time;
    for (const Thread& thread : run.threads_of(rank)) {
      const ThreadTime& time = report.profile.threads[process.first_thread + thread.number];
      useful += thread.is_cpu ? time[Activity::compute] : 0;
      mpi += time[Activity::mpi];
      known &= time.unknown == 0;
    }
    ranks.push_back(
        {{"rank", rank},
         {"host", or_null(process.host)},
         {"useful_s", known && run.unrecorded.useful_time.empty() ? Json(seconds(useful)) : Json()},
         {"mpi_s", known ? Json(seconds(mpi)) : Json()},
         {"peak_memory", or_null(process.peak_memory)}});
  }
  return ranks;
}

Json calls_json(const Run& run, const std::vector<CallTotal>& totals, bool with_sites) {
  Json list = Json::array();
  for (const CallTotal& calls : totals) {
    const Region& region = run.regions[calls.region];
    if (region.activity != Activity::mpi) continue;
    const format::Unrecorded& lacks = run.unrecorded;
    const bool by_rank = !calls.pooled && !lacks.time;
    Json entry{{"name", region.name},
               {"count", calls.count_known(run) ? Json(calls.count) : Json()},
               {"time_s", time_json(run, calls.time)},
               {"bytes", lacks.timeline && calls.bytes == 0 ? Json() : Json(calls.bytes)},
               {"failed_polls", lacks.timeline || lacks.polls ? Json() : Json(calls.failed_polls)},
               {"ranks", calls.pooled ? Json() : Json(calls.ranks)},
               {"max_time_s", by_rank ? Json(seconds(calls.most_time)) : Json()},
               {"max_rank", by_rank ? Json(calls.rank_with_most) : Json()}};
    if (with_sites) {
      add_location(entry, run.sites[calls.site]);
      entry["module"] = or_null(run.sites[calls.site].module);
    }
    list.push_back(entry);
  }
  return list;
}

Json messages_json(const Report& report) {
  const Traffic& traffic = report.profile.traffic;
  Json sizes = Json::array();
  for (std::size_t width = 0; width < traffic.by_size.size(); ++width) {
    const Volume& volume = traffic.by_size[width];
    if (volume.count == 0) continue;
    const std::uint64_t least = width == 0 ? 0 : std::uint64_t{1} << (width - 1);
    sizes.push_back({{"min", least},
                     {"max", width == 0 ? 0 : 2 * least - 1},
                     {"count", volume.count},
                     {"bytes", volume.bytes}});
  }
  Json matrix = Json::array();
  for (Rank from = 0; from < traffic.side; ++from) {
    for (Rank to = 0; to < traffic.side; ++to) {
      const Volume& cell = traffic.cell(from, to);
      if (cell.count == 0) continue;
      matrix.push_back({{"from", from * traffic.ranks_per_cell},
                        {"to", to * traffic.ranks_per_cell},
                        {"count", cell.count},
                        {"bytes", cell.bytes}});
    }
  }
  const format::Unrecorded& lacks = report.run->unrecorded;
  return {{"count", lacks.sends ? Json() : Json(traffic.total.count)},
          {"bytes", lacks.sends ? Json() : Json(traffic.total.bytes)},
          {"unmatched", or_null(report.unmatched)},
          {"sizes", lacks.sends || lacks.timeline ? Json() : sizes},
          {"ranks_per_matrix_cell", traffic.ranks_per_cell},
          {"matrix", lacks.sends || lacks.peers ? Json() : matrix}};
}

}  // namespace

std::string report_json(const Report& report) {
  const Run& run = *report.run;
  const Efficiency& efficiency = report.efficiency;
  const std::optional<RecorderCost>& cost = report.cost;
  Json json({{"run", run_json(report)},
             {"verdict", report.verdict},
             {"efficiency",
              {{"parallel", or_null(efficiency.parallel)},
               {"load_balance", or_null(efficiency.load_balance)},
               {"communication", or_null(efficiency.communication)},
               {"serialisation", or_null(efficiency.serialisation)},
               {"transfer", or_null(efficiency.transfer)},
               {"mpi", or_null(efficiency.mpi)},
               {"mpi_load_balance", or_null(efficiency.mpi_load_balance)},
               {"mpi_communication", or_null(efficiency.mpi_communication)},
               {"openmp", or_null(efficiency.openmp)},
               {"openmp_serial", or_null(efficiency.openmp_serial)},
               {"openmp_load_balance", or_null(efficiency.openmp_load_balance)},
               {"openmp_overhead", or_null(efficiency.openmp_overhead)}}},
             {"mpi_calls", calls_json(run, report.profile.functions, false)},
             {"call_sites", calls_json(run, report.profile.sites, true)},
             {"messages", messages_json(report)},
             {"counters", Json::object()},
             {"waits", waits_json(report)},
             {"findings", findings_json(report)},
             {"ranks", ranks_json(report)},
             {"memory",
              {{"peak", report.memory ? Json(report.memory->most) : Json()},
               {"total", report.memory ? Json(report.memory->total) : Json()}}},
             {"recorder",
              {{"cost_per_rank_s", cost ? Json(seconds(cost->per_rank)) : Json()},
               {"share", cost ? Json(cost->share) : Json()},
               {"bytes", run.bytes}}}});
  add_diagnosis(json, report);
  add_resources(json, report);
  return json_text(json);
}

}  // namespace parallax
