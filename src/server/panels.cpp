#include "server/panels.h"

#include <fmt/core.h>

#include "analysis/line_choice.h"
#include "analysis/timeline/bursts.h"
#include "server/layers.h"
#include "store/parallel.h"

namespace parallax::server {
namespace {

std::string thread_label(const Thread& thread) {
  const bool named = !thread.name.empty() && !thread.is_cpu;
  return named ? clipped(thread.name, 40) : fmt::format("thread {}", thread.number);
}

std::string range_label(const Run& run, zoom::ThreadRange range) {
  const Thread& first = run.threads[range.first];
  const Thread& last = run.threads[range.first + range.count - 1];
  if (first.rank != last.rank) return fmt::format("ranks {}-{}", first.rank, last.rank);
  std::string rank = fmt::format("rank {}", first.rank);
  if (range.count == run.processes[first.rank].thread_count) return rank;
  const std::string threads = range.count == 1
                                  ? thread_label(first)
                                  : fmt::format("threads {}-{}", first.number, last.number);
  return run.ranks() == 1 ? threads : rank + ", " + threads;
}

/// Whole ranks, or in a run of one rank its threads.
std::vector<zoom::ThreadRange> summary_rows(const Run& run, std::size_t most) {
  if (run.ranks() == 1) return timeline::group_threads(run, most);
  const std::size_t ranks_per_row = (run.processes.size() + most - 1) / most;
  std::vector<zoom::ThreadRange> rows;
  std::size_t ranks = 0;
  for (const Process& process : run.processes) {
    if (!process.recorded()) continue;
    if (ranks++ % ranks_per_row == 0) rows.push_back({process.first_thread, 0});
    rows.back().count += process.thread_count;
  }
  return rows;
}

/// By kRoles. As in the report, a thread that efficiency leaves out adds only its MPI calls.
Json role_times(const Report& summary, zoom::ThreadRange range) {
  std::array<Nanos, kRoles.size()> times{};
  for (std::uint32_t index = range.first; index < range.first + range.count; ++index) {
    const ThreadTime& own = summary.profile.threads[index];
    const bool counts = summary.run->threads[index].is_cpu;
    for (std::size_t role = 0; role < kActivityCount; ++role) {
      if (counts || static_cast<Activity>(role) == Activity::mpi)
        times[role] += own.by_activity[role];
    }
    if (counts) times.back() += own.unknown;
  }
  if (!summary.run->unrecorded.useful_time.empty()) times.back() += std::exchange(times.front(), 0);
  Json list = Json::array();
  for (const Nanos time : times) list.push_back(seconds(time));
  return list;
}

Json matrix_json(const Traffic& traffic, std::size_t most_side) {
  const auto merged = static_cast<Rank>((traffic.side + most_side - 1) / most_side);
  std::map<std::pair<Rank, Rank>, Volume> volumes;
  for (Rank from = 0; from < traffic.side; ++from) {
    for (Rank to = 0; to < traffic.side; ++to) {
      if (traffic.cell(from, to).count != 0)
        volumes[{from / merged, to / merged}] += traffic.cell(from, to);
    }
  }
  Json cells = Json::array();
  for (const auto& [pair, volume] : volumes)
    cells.push_back({pair.first, pair.second, volume.count, volume.bytes});
  return {{"side", (traffic.side + merged - 1) / merged},
          {"ranks_per_cell", traffic.ranks_per_cell * merged},
          {"cells", cells}};
}

Json traffic_json(const Report& summary, Limits limits) {
  const format::Unrecorded& lacks = summary.run->unrecorded;
  if (lacks.sends) return {};
  const Traffic& traffic = summary.profile.traffic;
  Json sizes = Json::array();
  for (std::size_t width = 0; width < traffic.by_size.size(); ++width) {
    const auto [count, bytes] = traffic.by_size[width];
    const std::uint64_t least = width == 0 ? 0 : std::uint64_t{1} << (width - 1);
    if (count != 0) sizes.push_back({{"min", least}, {"count", count}, {"bytes", bytes}});
  }
  return {{"count", traffic.total.count},
          {"bytes", traffic.total.bytes},
          {"sizes", lacks.timeline ? Json() : sizes},
          {"matrix", lacks.peers ? Json() : matrix_json(traffic, limits.rows)}};
}

Json costs_json(const Run& run, Costs& costs, Limits limits,
                const std::optional<Figure>& outside = {}) {
  const std::size_t left_out = choose_lines(run, {.limit = limits.lines}, costs).tree;
  Json lines = Json::array();
  for (const CostLine& line : costs.tree) {
    const Json site = location_json(run.sites[line.site]);
    lines.push_back({{"depth", line.depth},
                     {"name", clipped(line.function.function)},
                     {"count", line.count ? Json(line.count->sum) : Json()},
                     {"self_s", line.self ? Json(line.self->sum / 1e9) : Json()},
                     {"total_s", line.total.sum / 1e9},
                     {"location", site.is_null() ? location_json(line.function) : site}});
  }
  return {{"whole_s", costs.whole / 1e9},
          {"lines", lines},
          {"left_out", left_out},
          {"outside_s", outside ? Json(outside->sum / 1e9) : Json()}};
}

}  // namespace

Json run_json(const RunView& view, std::size_t most_rows) {
  const Run& run = view.run();
  Json rows = Json::array();
  for (const zoom::ThreadRange range : timeline::group_threads(run, most_rows)) {
    const Thread& thread = run.threads[range.first];
    rows.push_back({range.first, range.count, thread.rank,
                    clipped(run.processes[thread.rank].host, 60),
                    run.threads.size() > most_rows ? range_label(run, range) : thread_label(thread),
                    thread.is_cpu});
  }
  return {{"label", clipped(view.label())},
          {"ranks", run.ranks()},
          {"threads", run.threads.size()},
          {"cpus", std::ranges::count(run.threads, true, &Thread::is_cpu)},
          {"span", span_json(run.span)},
          {"window", span_json(view.window().span)},
          {"layers", layers_json(view)},
          {"has_messages", view.has_links()},
          {"rows", rows}};
}

Json summary_json(const Report& summary, Limits limits) {
  const Run& run = *summary.run;
  Json rows = Json::array();
  for (const zoom::ThreadRange range : summary_rows(run, limits.rows))
    rows.push_back({{"label", range_label(run, range)}, {"times_s", role_times(summary, range)}});
  Json calls = Json::array();
  for (const CallTotal& total : at_most(summary.profile.functions, limits.lines / 10)) {
    const Region& region = run.regions[total.region];
    calls.push_back({{"name", clipped(region.name)},
                     {"role", role_of(region.activity)},
                     {"count", total.count_known(run) ? Json(total.count) : Json()},
                     {"time_s", seconds(total.time)}});
  }
  return {{"has_times", !run.unrecorded.time},
          {"parallel_efficiency", or_null(summary.efficiency.parallel)},
          {"load_balance", or_null(summary.efficiency.load_balance)},
          {"roles", kRoles},
          {"role_names", kRoleNames},
          {"times_s", role_times(summary, {0, static_cast<std::uint32_t>(run.threads.size())})},
          {"rows", rows},
          {"calls", calls},
          {"messages", traffic_json(summary, limits)}};
}

Json tree_json(Breakdown breakdown, Limits limits) {
  const Run& run = *breakdown.run;
  if (!breakdown.metric.empty()) return {{"exact", nullptr}, {"sampled", nullptr}};
  return {{"exact", costs_json(run, breakdown.exact, limits, breakdown.outside)},
          {"sampled", breakdown.sampled ? costs_json(run, *breakdown.sampled, limits) : Json()}};
}

Json metric_json(const Run& run, const timeline::Metric& metric,
                 std::span<const timeline::MetricRow> table, Limits limits) {
  constexpr std::size_t kMostColumns = 48;
  std::map<zoom::Key, Nanos> times;
  zoom::Key lowest = ~zoom::Key{0}, highest = 0;
  for (const timeline::MetricRow& row : table) {
    for (const auto& [region, sum] : row.by_region) times[region] += sum.time;
    for (const auto& [value_class, sum] : row.by_class) {
      if (value_class != 0) lowest = std::min(lowest, value_class);
      highest = std::max(highest, value_class);
    }
  }
  lowest = std::min(lowest, highest);
  const zoom::Key merged = (highest - lowest) / kMostColumns + 1;
  const std::size_t columns = (highest - lowest) / merged + 1;
  Json edges = Json::array();
  for (std::size_t edge = 0; edge <= columns; ++edge)
    edges.push_back(timeline::class_floor(lowest + edge * merged));

  std::vector<std::pair<zoom::Key, Nanos>> by_time(times.begin(), times.end());
  std::ranges::stable_sort(by_time, std::greater(), &std::pair<zoom::Key, Nanos>::second);
  const auto shown = at_most(by_time, std::clamp<std::size_t>(limits.lines / 10, 1, 16));
  Json regions = Json::array();
  for (const auto& [region, time] : shown) {
    regions.push_back({{"name", clipped(timeline::region_name(run, region))},
                       {"location", location_json(timeline::region_location(run, region))}});
  }
  Json rows = Json::array();
  for (const timeline::MetricRow& row : table) {
    if (row.by_region.empty()) continue;
    Json values = Json::array(), counts = Json::array(), spent = Json::array();
    for (const auto& [region, time] : shown) {
      const auto found = row.by_region.find(region);
      values.push_back(found == row.by_region.end() ? Json() : Json(found->second.value(metric)));
    }
    std::vector<timeline::MetricSum> sums(columns);
    for (const auto& [value_class, sum] : row.by_class)
      sums[(std::max(value_class, lowest) - lowest) / merged] += sum;
    for (const timeline::MetricSum& sum : sums) {
      counts.push_back(sum.steps);
      spent.push_back(seconds(sum.time));
    }
    rows.push_back({{"label", range_label(run, row.threads)},
                    {"by_region", values},
                    {"counts", counts},
                    {"times_s", spent}});
  }
  return {{"regions", regions},
          {"regions_left_out", by_time.size() - shown.size()},
          {"edges", edges},
          {"rows", rows}};
}

Json flights_json(const RunView& view, Span window) {
  const Run& run = view.run();
  const zoom::MessageIndex& messages = view.links().messages;
  const Rank per_cell = (run.ranks() - 1) / Traffic::kMaxMatrixSide + 1;
  std::map<std::pair<Rank, Rank>, Nanos> flights;
  std::mutex mutex;
  parallel_for(run.threads.size(), [&](std::uint32_t sender) {
    std::map<Rank, Nanos> own;
    messages.for_each({sender, 1}, window, kNever, [&](std::uint32_t, const zoom::Message& one) {
      if (one.time >= window.begin)
        own[run.threads[one.receiver].rank / per_cell] += one.span().length();
    });
    const std::lock_guard lock(mutex);
    for (const auto& [to, time] : own) flights[{run.threads[sender].rank / per_cell, to}] += time;
  });
  Json cells = Json::array();
  for (const auto& [pair, time] : flights)
    cells.push_back({pair.first, pair.second, seconds(time)});
  return cells;
}

}  // namespace parallax::server
