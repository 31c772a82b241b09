#include "model/input/runs.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/compare/code_tables.h"
#include "model/input/text.h"
#include "model/laws/sample.h"

namespace parallax::model {
namespace {

using compare::LossKind, compare::RunDigest, compare::Series, compare::Setting, compare::Setup;

RunFacts facts_of(const RunDigest& run) {
  compare::LossTimes lost;
  for (const compare::Loss& loss : run.losses) lost[loss.kind] += loss.time;
  const double ranks = run.setting.ranks;
  RunFacts facts{.elapsed = run.elapsed, .ranks = run.setting.ranks};
  facts.useful = run.share_on_core * ratio(run.useful.time(), run.setting.threads);
  facts.files = lost[LossKind::io];
  facts.large_transfer = lost[LossKind::bandwidth] + lost[LossKind::late_receiver];
  facts.transfer = facts.large_transfer + lost[LossKind::latency] + lost[LossKind::communication];
  facts.shared_cores = lost[LossKind::oversubscription];
  const double rest = run.elapsed - facts.transfer - facts.files - facts.shared_cores -
                      lost[LossKind::measurement] - lost[LossKind::other];
  facts.computing = std::max(0.0, std::min(rest, run.critical_computing.value_or(rest)));
  facts.memory = run.waiting_for_memory;
  if (run.disk_faults) facts.disk_faults = *run.disk_faults / ranks;
  // A collective takes about log2(P) messages, one after the other.
  const double rounds = std::ceil(std::log2(ranks));
  facts.messages = ratio(run.sent.count, ranks) + rounds * ratio(run.collectives.count, ranks);
  facts.bytes = ratio(run.sent.bytes + run.collectives.bytes, ranks);
  facts.tells_computing = run.efficiency.parallel.has_value();
  facts.tells_transfer = facts.tells_computing && (ranks == 1 || run.critical_computing);
  facts.tells_amounts = ranks == 1 || !run.lacks_sends;
  if (ranks == 1 || !facts.tells_amounts) facts.messages = facts.bytes = 0;
  if (ranks == 1 || !facts.tells_computing) facts.transfer = facts.large_transfer = 0;
  if (!facts.tells_computing) facts.computing = 0;
  return facts;
}

/// Of the repeats that tell most.
RunFacts median_facts(std::vector<RunFacts> repeats) {
  const auto told = [](const RunFacts& of) {
    return std::tuple(of.tells_computing, of.tells_transfer, of.tells_amounts);
  };
  RunFacts facts = std::ranges::max(repeats, {}, told);
  std::erase_if(repeats, [&](const RunFacts& each) { return told(each) != told(facts); });
  for (double RunFacts::*member :
       {&RunFacts::elapsed, &RunFacts::computing, &RunFacts::useful, &RunFacts::files,
        &RunFacts::transfer, &RunFacts::large_transfer, &RunFacts::shared_cores, &RunFacts::memory,
        &RunFacts::messages, &RunFacts::bytes}) {
    std::vector<double> values;
    values.reserve(repeats.size());
    for (const RunFacts& each : repeats) values.push_back(each.*member);
    facts.*member = median_of(values);
  }
  // The first run also loads the program from disk.
  for (const RunFacts& each : repeats)
    facts.disk_faults = std::min(facts.disk_faults, each.disk_faults);
  return facts;
}

/// Why its time follows another law than that of the program; empty if it does not.
std::string why_unfit(const Setup& setup) {
  const RunDigest& run = setup.runs.front();
  if (!run.why_partial.empty()) return run.why_partial;
  if (run.exit_status != 0) return "the job failed";
  if (run.kept_off_cores == 0 && facts_of(run).shared_cores > run.elapsed / 5)
    return "it had more ranks or threads than cores";
  return "";
}

void leave_out_unfit(Series& series, Study& study) {
  const auto is_unfit = [](const Setup* setup) { return !why_unfit(*setup).empty(); };
  if (std::ranges::all_of(series, is_unfit)) return;
  for (const Setup* setup : series) {
    if (!is_unfit(setup)) continue;
    study.warnings.push_back(
        {fmt::format("{} is left out: {}.", setup->path.string(), why_unfit(*setup)), true});
  }
  std::erase_if(series, is_unfit);
}

/// A name, and its value in each setup.
using Values = std::map<std::string, std::vector<std::string>>;

bool differ(const std::vector<std::string>& values) {
  return std::ranges::count(values, values.front()) != std::ssize(values);
}

bool are_amounts(const std::vector<std::string>& values) {
  return std::ranges::all_of(values, [](const std::string& value) {
    return parse_number(value) >= kLeastParameter && parse_number(value) <= kMostParameter;
  });
}

/// The arguments that differ in a number, as in "100" and "--size=100".
Values argument_values(const Series& series, Study& study) {
  Values values;
  std::vector<std::string> ranks;
  const auto& first = series.front()->setting().arguments;
  for (const Setup* setup : series) {
    const Setting& setting = setup->setting();
    if (!setting.arguments || !first || setting.arguments->size() != first->size()) return {};
    ranks.push_back(std::to_string(setting.threads));
    for (std::size_t index = 0; index < first->size(); ++index) {
      const std::string& word = (*setting.arguments)[index];
      values[fmt::format("arg{}", index + 1)].push_back(word.substr(word.rfind('=') + 1));
    }
  }
  std::erase_if(values, [&](const auto& entry) {
    return !differ(entry.second) || !are_amounts(entry.second) || entry.second == ranks;
  });
  if (values.size() != 1) return values;
  study.notes.push_back(fmt::format("n is the program's argument {}, the only number that differs.",
                                    values.begin()->first.substr(3)));
  return {{"n", values.begin()->second}};
}

Values parameter_values(const Series& series, Study& study) {
  Values values;
  for (std::size_t index = 0; index < series.size(); ++index) {
    for (const auto& [name, value] : series[index]->setting().parameters)
      values.try_emplace(name, series.size()).first->second[index] = value;
  }
  for (const auto& [name, own] : values) {
    if (!differ(own) || are_amounts(own)) continue;
    throw Error(fmt::format(
        "the runs differ in {}, which is not a number above 0 in all of them. Name only the runs "
        "that have one value of it",
        quoted_start(name)));
  }
  std::erase_if(values, [](const auto& entry) {
    return !are_amounts(entry.second) || entry.first == "p" ||
           (!differ(entry.second) && !size_likeness(entry.first));
  });
  return values.empty() ? argument_values(series, study) : values;
}

void add_regions(const Series& series, const std::vector<std::size_t>& points, Study& study) {
  constexpr std::size_t kRegions = 12;
  compare::Comparison table;
  compare::tabulate_regions(series, table);
  std::multimap<double, MeasuredRegion, std::greater<>> by_share;
  for (const compare::ComparedRegion& compared : table.regions) {
    MeasuredRegion region{compared.text, compared.location, Repeats(study.points.size())};
    region.label = compared.label;
    double share = 0;
    for (std::size_t column = 0; column < series.size(); ++column) {
      const auto& figures = compared.columns[column];
      const double time =
          figures ? ratio(figures->work.time(), series[column]->setting().threads) : 0;
      region.repeats[points[column]].push_back(time);
      share = std::max(share, time / study.facts[points[column]].elapsed);
    }
    if (share > 0.01) by_share.emplace(share, std::move(region));
  }
  for (auto& [share, region] : by_share) {
    if (study.regions.size() < kRegions) study.regions.push_back(std::move(region));
  }
  if (study.regions.empty()) return;
  MeasuredRegion transfer{"the transfer of messages"};
  MeasuredRegion waiting{"waiting for other ranks and threads"};
  for (const RunFacts& facts : study.facts) {
    transfer.repeats.push_back({facts.transfer});
    const double time = facts.computing - facts.useful;
    waiting.repeats.push_back({time > facts.elapsed / 100 ? time : 0});
  }
  study.regions.push_back(std::move(transfer));
  study.regions.push_back(std::move(waiting));
}

}  // namespace

Study study_of_runs(Series series, const Naming& naming) {
  Study study;
  leave_out_unfit(series, study);
  std::ranges::stable_sort(series, {}, [](const Setup* setup) { return setup->setting().threads; });
  const compare::Comparability judged = compare::judge_series(series);
  if (!judged.same_program) throw Error(judged.obstacle);
  study.warnings.insert(study.warnings.end(), judged.warnings.begin(), judged.warnings.end());

  const Values values = parameter_values(series, study);
  if (values.size() >= kMostParameters)
    throw Error(fmt::format("a model takes at most {} parameters, with p", kMostParameters));
  for (const auto& [name, own] : values) study.parameters.push_back(name);
  study.parameters.emplace_back("p");
  study.assign_roles({naming.size, "p"});

  PointNumbers number_of(study);
  std::vector<std::size_t> points;
  std::vector<std::vector<RunFacts>> facts;
  std::map<std::size_t, const Setup*> firsts;
  for (const Setup* setup : series) {
    Point point;
    for (const auto& [name, own] : values) point.push_back(*parse_number(own[points.size()]));
    point.push_back(static_cast<double>(setup->setting().threads));
    const std::size_t number = points.emplace_back(number_of(point));
    const Setup& first = *firsts.try_emplace(number, setup).first->second;
    if (first.setting().ranks != setup->setting().ranks) {
      throw Error(
          fmt::format("{} and {} have as many threads on different numbers of ranks. Name "
                      "only runs that divide them alike",
                      first.path.string(), setup->path.string()));
    }
    if (first.setting().arguments != setup->setting().arguments) {
      study.warnings.push_back(
          {fmt::format("{} and {} have different arguments, but count as repeats. If their sizes "
                       "differ, record them with --set n=SIZE.",
                       first.path.string(), setup->path.string()),
           true});
    }
    study.whole.resize(study.points.size());
    facts.resize(study.points.size());
    for (const RunDigest& run : setup->runs) {
      study.whole[number].push_back(run.elapsed);
      facts[number].push_back(facts_of(run));
    }
  }
  for (const std::vector<RunFacts>& repeats : facts) study.facts.push_back(median_facts(repeats));
  constexpr double kShortRun = 0.03;
  study.jitter = kShortRun / std::ranges::max(study.facts, {}, &RunFacts::elapsed).elapsed;
  add_regions(series, points, study);
  return study;
}

}  // namespace parallax::model
