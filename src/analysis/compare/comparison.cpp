#include "analysis/compare/comparison.h"

#include <fmt/format.h>

#include <set>

#include "analysis/compare/causes.h"
#include "analysis/compare/code_tables.h"
#include "analysis/compare/explanation.h"
#include "analysis/compare/suspect.h"
#include "store/words.h"

namespace parallax::compare {
namespace {

using Factor =
    std::pair<std::optional<double> EfficiencyColumn::*, std::optional<double> Efficiency::*>;
constexpr std::array<Factor, 10> kRunFactors{{
    {&EfficiencyColumn::parallel, &Efficiency::parallel},
    {&EfficiencyColumn::load_balance, &Efficiency::load_balance},
    {&EfficiencyColumn::communication, &Efficiency::communication},
    {&EfficiencyColumn::serialisation, &Efficiency::serialisation},
    {&EfficiencyColumn::transfer, &Efficiency::transfer},
    {&EfficiencyColumn::mpi, &Efficiency::mpi},
    {&EfficiencyColumn::openmp, &Efficiency::openmp},
    {&EfficiencyColumn::openmp_serial, &Efficiency::openmp_serial},
    {&EfficiencyColumn::openmp_load_balance, &Efficiency::openmp_load_balance},
    {&EfficiencyColumn::openmp_overhead, &Efficiency::openmp_overhead},
}};

/// Unknown if it is unknown in any run.
template <class Measure>
std::optional<double> mean_of(const std::vector<const RunDigest*>& runs, Measure measure) {
  double sum = 0;
  for (const RunDigest* run : runs) {
    const std::optional<double> value = measure(*run);
    if (!value) return std::nullopt;
    sum += *value;
  }
  return sum / static_cast<double>(runs.size());
}

Column describe_setup(const Setup& setup) {
  Column column{
      .path = setup.path, .setting = setup.setting(), .repeats = setup.values(&RunDigest::elapsed)};
  column.elapsed = estimate(column.repeats);
  const std::vector<const RunDigest*> runs = setup.central_runs();
  column.outside_window = *mean_of(runs, [](const RunDigest& run) { return run.outside_window; });
  for (const auto& [to, from] : kRunFactors) {
    column.efficiency.*to =
        mean_of(runs, [from = from](const RunDigest& run) { return run.efficiency.*from; });
  }
  const auto memory = [&](std::uint64_t PeakMemory::*bytes) {
    return mean_of(runs, [bytes](const RunDigest& run) {
      return run.memory ? std::optional<double>((*run.memory).*bytes) : std::nullopt;
    });
  };
  column.peak_memory = memory(&PeakMemory::most);
  column.total_memory = memory(&PeakMemory::total);
  column.page_faults = mean_of(runs, [](const RunDigest& run) { return run.page_faults; });
  if (!column.efficiency.parallel) return column;

  const double weight = 1 / static_cast<double>(runs.size());
  Work& useful = column.useful.emplace();
  double on_core = 0;
  for (const RunDigest* run : runs) {
    useful.add(run->useful, weight);
    on_core += weight * run->useful.time() * run->share_on_core;
    for (const Loss& loss : run->losses) column.losses[loss.kind] += weight * loss.time;
  }
  column.share_on_core = on_core / useful.time();
  return column;
}

void relate(const Column& first, Scaling scaling, Column& column) {
  const double more_threads = ratio(column.setting.threads, first.setting.threads);
  const double more_work = scaling == Scaling::weak ? more_threads : 1;
  column.ideal_speedup = more_threads;
  column.ideal_share = more_work / more_threads;
  column.speedup = more_work * first.elapsed.mean / column.elapsed.mean;
  if (&column != &first)
    column.speedup_interval = ratio_interval(column.elapsed, first.elapsed * more_work);
  if (!first.useful || !column.useful) return;

  const Work expected = *first.useful * more_work;
  EfficiencyColumn& factors = column.efficiency;
  factors.computation = expected.time() / column.useful->time();
  factors.global = *factors.parallel * *factors.computation;
  factors.instructions = quotient(expected.instructions(), column.useful->instructions());
  factors.ipc = quotient(column.useful->ipc(), expected.ipc());
  factors.frequency = quotient(column.useful->frequency(), expected.frequency());
}

/// By layout, parameters or name: the first that tells all columns apart.
void label_columns(std::vector<Column>& columns) {
  const bool threaded =
      std::ranges::all_of(columns, [](const Column& column) { return column.setting.ranks == 1; });
  const auto layout = [threaded](const Column& column) {
    return threaded ? count_text(column.setting.threads, "thread") : layout_text(column.setting);
  };
  const std::array<std::function<std::string(const Column&)>, 5> ways{
      layout, [](const Column& column) { return parameters_text(column.setting); },
      [](const Column& column) { return column.path.filename().string(); },
      [](const Column& column) { return column.path.string(); },
      [&](const Column& column) { return fmt::format("run {}", &column - columns.data() + 1); }};
  for (const auto& way : ways) {
    std::set<std::string> labels{""};
    for (Column& column : columns) labels.insert(column.label = way(column));
    if (labels.size() > columns.size()) return;
  }
}

}  // namespace

double Comparison::first_weight() const {
  return columns.back().ideal_share / static_cast<double>(columns.front().setting.threads);
}

double Comparison::last_weight() const {
  return 1 / static_cast<double>(columns.back().setting.threads);
}

Comparison make_comparison(const Series& series, const CompareOptions& options) {
  Comparison result{.scaling = choose_scaling(series, options.scaling),
                    .comparability = judge_series(series)};
  for (const Setup* setup : series) result.columns.push_back(describe_setup(*setup));
  label_columns(result.columns);
  tabulate_regions(series, result);
  tabulate_functions(series, result);

  if (result.comparability.whole) {
    const Column& first = result.columns.front();
    for (Column& column : result.columns) relate(first, result.scaling.scaling, column);
    const Column& last = result.columns.back();
    const Estimate ideal = first.elapsed * last.ideal_share;
    result.lost = last.elapsed.mean - ideal.mean;
    result.lost_interval = difference_interval(ideal, last.elapsed);
    divide_loss(series, result);
  } else {
    result.why_no_causes = "a run is partial";
  }
  for (const std::string& pattern : options.suspects)
    result.suspects.push_back(examine(pattern, result));
  explain(result);
  return result;
}

}  // namespace parallax::compare
