#include "analysis/compare/setup.h"

#include <fmt/core.h>

#include <map>

#include "store/words.h"

namespace parallax::compare {
namespace {

void drop_partial_repeats(Setup& setup) {
  const auto is_whole = [](const RunDigest& run) { return run.why_partial.empty(); };
  const auto succeeded = [&](const RunDigest& run) {
    return is_whole(run) && run.exit_status == 0;
  };
  const bool any_succeeded = std::ranges::any_of(setup.runs, succeeded);
  if (std::ranges::none_of(setup.runs, is_whole)) return;
  std::erase_if(setup.runs, [&](const RunDigest& run) {
    if (any_succeeded ? succeeded(run) : is_whole(run)) return false;
    setup.warnings.push_back({fmt::format("{} is left out of the repeats: {}.", run.path.string(),
                                          is_whole(run) ? "the job failed" : run.why_partial),
                              true});
    return true;
  });
}

bool same_point(const Setting& one, const Setting& other) {
  return one.ranks == other.ranks && one.threads == other.threads &&
         one.parameters == other.parameters;
}

/// The ends of a series are judged against each other. In a grid with gaps they may be of two
/// problems, which would pass for weak scaling.
void put_one_problem_at_the_ends(Series& series) {
  const Setting& first = series.front()->setting();
  const Setting& last = series.back()->setting();
  if (first.threads == last.threads || first.parameters == last.parameters) return;
  const auto find = [&](const Setting& layout, const Setting& problem) {
    return std::ranges::find_if(series, [&](const Setup* setup) {
      return setup->setting().threads == layout.threads &&
             setup->setting().parameters == problem.parameters;
    });
  };
  if (const auto base = find(first, last); base != series.end()) {
    std::swap(*base, series.front());
  } else if (const auto scaled = find(last, first); scaled != series.end()) {
    std::swap(*scaled, series.back());
  }
}

}  // namespace

std::vector<const RunDigest*> Setup::central_runs() const {
  std::vector<const RunDigest*> central;
  for (const std::size_t index : central_values(values(&RunDigest::elapsed)))
    central.push_back(&runs[index]);
  return central;
}

std::vector<Setup> group_repeats(std::vector<RunDigest> runs) {
  std::ranges::stable_sort(runs, {}, &RunDigest::ended_at);
  std::vector<Setup> setups;
  std::map<Setting, std::size_t> numbers;
  for (RunDigest& run : runs) {
    const std::size_t number = numbers.try_emplace(run.setting, setups.size()).first->second;
    if (number == setups.size()) {
      setups.push_back({run.path});
    } else {
      setups[number].path = run.path.parent_path();
    }
    setups[number].runs.push_back(std::move(run));
  }
  for (Setup& setup : setups) drop_partial_repeats(setup);
  return setups;
}

std::vector<Series> pair_setups(const std::vector<Setup>& first, const std::vector<Setup>& second) {
  std::vector<Series> pairs;
  for (const Setup& setup : first) {
    const Setup* partner = nullptr;
    for (const Setup& other : second) {
      if (!same_point(setup.setting(), other.setting())) continue;
      if (partner == nullptr || other.setting() == setup.setting()) partner = &other;
    }
    if (partner != nullptr) pairs.push_back({&setup, partner});
  }
  return pairs;
}

std::vector<Series> split_series(const std::vector<std::vector<Setup>>& named) {
  if (named.size() == 2 && named[0].size() > 1 && named[0].size() == named[1].size()) {
    std::vector<Series> pairs = pair_setups(named[0], named[1]);
    if (pairs.size() == named[0].size()) return pairs;
  }
  Series all;
  for (const std::vector<Setup>& setups : named) {
    for (const Setup& setup : setups) all.push_back(&setup);
  }
  std::ranges::stable_sort(all, {}, [](const Setup* setup) { return setup->setting().threads; });

  std::vector<Series> by_problem;
  for (const Setup* setup : all) {
    const auto same = std::ranges::find_if(by_problem, [&](const Series& series) {
      return series.front()->setting().parameters == setup->setting().parameters;
    });
    (same == by_problem.end() ? by_problem.emplace_back() : *same).push_back(setup);
  }
  const bool is_grid =
      std::ranges::all_of(by_problem, [](const Series& series) { return series.size() > 1; });
  if (is_grid) return by_problem;
  if (named.size() == 1) put_one_problem_at_the_ends(all);
  return {all};
}

std::string layout_text(const Setting& setting) {
  const auto ranks = static_cast<std::size_t>(setting.ranks);
  if (setting.threads <= ranks && setting.uses_mpi) return count_text(ranks, "rank");
  if (ranks == 1) return count_text(setting.threads, "thread");
  return setting.threads % ranks == 0
             ? fmt::format("{} ranks x {} threads", ranks, setting.threads / ranks)
             : fmt::format("{} ranks, {} threads", ranks, setting.threads);
}

std::string parameters_text(const Setting& setting) {
  std::string text;
  for (const auto& [name, value] : setting.parameters)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace parallax::compare
