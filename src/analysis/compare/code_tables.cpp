#include "analysis/compare/code_tables.h"

#include <map>

#include "analysis/compare/matching.h"

namespace parallax::compare {
namespace {

/// The regions of one run that belong to one group.
void add_pieces(const std::vector<const RegionDigest*>& pieces, double weight,
                RegionFigures& figures) {
  struct Share {
    double time = 0;
    double instructions = 0;
  };
  std::map<std::uint32_t, Share> threads;
  double visits = 0;
  for (const RegionDigest* piece : pieces) {
    visits = std::max(visits, piece->visits);
    figures.work.add(piece->work, weight);
    for (const auto& [thread, time, instructions] : piece->threads) {
      threads[thread].time += time;
      threads[thread].instructions += instructions;
    }
  }
  Share slowest;
  double most_instructions = 0;
  for (const auto& [thread, share] : threads) {
    if (share.time > slowest.time) slowest = share;
    most_instructions = std::max(most_instructions, share.instructions);
  }
  figures.visits += weight * visits;
  figures.slowest += weight * slowest.time;
  if (most_instructions == 0) return;
  figures.most_instructions = figures.most_instructions.value_or(0) + weight * most_instructions;
  figures.slowest_instructions =
      figures.slowest_instructions.value_or(0) + weight * slowest.instructions;
}

/// Later runs overwrite the name, so that its lines are those of the newest source. A run with too
/// few samples there still inherits the hot function.
void take_name(RegionName& name, RegionName newer, bool is_repeat) {
  if (newer.hot_function.empty() && !name.hot_function.empty()) {
    if (is_repeat) return;
    newer.hot_function = name.hot_function;
    newer.text = newer.hot_function + " [" + newer.label + "]";
    newer.label = newer.hot_function + ": " + newer.label;
  }
  name = std::move(newer);
}

void add_run(const RunDigest& run, const std::vector<std::size_t>& groups, std::size_t column,
             double weight, std::vector<ComparedRegion>& regions) {
  std::map<std::size_t, std::vector<const RegionDigest*>> members;
  for (std::size_t index = 0; index < groups.size(); ++index)
    members[groups[index]].push_back(&run.regions[index]);
  for (const auto& [group, pieces] : members) {
    ComparedRegion& region = regions[group];
    take_name(region,
              **std::ranges::max_element(
                  pieces, {}, [](const RegionDigest* piece) { return piece->work.time(); }),
              region.columns[column].has_value());
    if (!region.columns[column]) region.columns[column].emplace();
    add_pieces(pieces, weight, *region.columns[column]);
  }
  for (const Loss& loss : run.losses) {
    if (loss.region)
      regions[groups[*loss.region]].columns[column]->losses[loss.kind] += weight * loss.time;
  }
}

}  // namespace

void tabulate_regions(const Series& series, Comparison& comparison) {
  // Against a profile, every region would seem to have come or gone.
  if (series.front()->runs.front().regions.empty() || series.back()->runs.front().regions.empty())
    return;
  std::vector<const RunDigest*> runs;
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < series.size(); ++column) {
    for (const RunDigest* run : series[column]->central_runs()) {
      runs.push_back(run);
      columns.push_back(column);
    }
  }
  const RegionGroups groups = match_regions(runs);
  comparison.regions.resize(groups.count);
  for (ComparedRegion& region : comparison.regions) region.columns.resize(series.size());
  for (std::size_t index = 0; index < runs.size(); ++index) {
    add_run(*runs[index], groups.of[index], columns[index],
            ratio(1, std::ranges::count(columns, columns[index])), comparison.regions);
  }
  std::map<std::string, int> uses;
  for (const ComparedRegion& region : comparison.regions) ++uses[region.text];
  for (ComparedRegion& region : comparison.regions) {
    if (uses[region.text] > 1 && !region.follows.empty())
      region.text += ", after " + region.follows;
  }
}

void tabulate_functions(const Series& series, Comparison& comparison) {
  // Samples find other functions than timers do.
  const auto method = [](const Setup* setup) {
    const RunDigest& run = setup->runs.front();
    return std::pair(run.sampled,
                     std::ranges::all_of(run.functions, &FunctionDigest::communicates));
  };
  const bool measured_alike = method(series.front()) == method(series.back());
  std::map<std::string, ComparedFunction> by_name;
  for (std::size_t column = 0; column < series.size(); ++column) {
    const std::vector<const RunDigest*> runs = series[column]->central_runs();
    const double weight = ratio(1, runs.size());
    for (const RunDigest* run : runs) {
      comparison.sampled |= run->sampled && measured_alike;
      for (const FunctionDigest& each : run->functions) {
        if (!measured_alike && !each.communicates) continue;
        ComparedFunction& function = by_name[each.function.function];
        function.function = each.function;
        function.communicates = each.communicates;
        function.columns.resize(series.size());
        std::optional<FunctionFigures>& figures = function.columns[column];
        if (!figures) figures.emplace();
        figures->self.add(each.self, weight);
        figures->total += weight * each.total;
        figures->slowest += weight * each.slowest;
      }
    }
  }
  for (auto& [name, function] : by_name) comparison.functions.push_back(std::move(function));
}

}  // namespace parallax::compare
