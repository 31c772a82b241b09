#include "analysis/compare/comparability.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "store/words.h"

namespace parallax::compare {
namespace {

/// Nothing if the runs do not show what their programs do.
std::optional<bool> are_alike(const RunDigest& first, const RunDigest& other, bool renamed) {
  // On fewer threads a program may skip much of its code. On as many, it has no such excuse.
  const bool may_skip = first.setting.threads != other.setting.threads;
  const auto shared = [&](std::set<std::string> Vocabulary::*kind) -> std::optional<double> {
    const std::set<std::string>& few = first.vocabulary.*kind;
    const std::set<std::string>& many = other.vocabulary.*kind;
    if (few.empty() || many.empty()) return std::nullopt;
    return ratio(std::ranges::count_if(few, [&](const auto& word) { return many.contains(word); }),
                 may_skip ? few.size() : std::max(few.size(), many.size()));
  };
  const bool same_name =
      !renamed && !first.setting.program.empty() && !other.setting.program.empty();
  const std::optional<double> callers = shared(&Vocabulary::callers);
  if (callers && first.vocabulary.tool == other.vocabulary.tool) {
    const bool same_files = shared(&Vocabulary::files) >= 0.5;
    return (same_name && same_files) || *callers >= (same_name || same_files ? 0.2 : 0.6);
  }
  // Most programs use the same few MPI functions, so these alone must agree closely.
  const std::optional<double> calls = shared(&Vocabulary::calls);
  if (!calls) return std::nullopt;
  return *calls >= (same_name ? 0.2 : may_skip ? 0.8 : 0.7);
}

void judge_programs(const Setup& first, const Setup& other, Comparability& result) {
  const std::string& name = first.setting().program;
  const std::string& other_name = other.setting().program;
  const bool renamed = !name.empty() && !other_name.empty() && name != other_name;
  const std::string names = renamed ? fmt::format(" ({} and {})", name, other_name) : "";
  const std::optional<bool> alike = are_alike(first.runs.front(), other.runs.front(), renamed);
  if (!alike.value_or(!renamed)) {
    result.same_program = false;
    result.warnings.push_back(
        {fmt::format("{} and {} seem to be runs of different programs{}{}. Their times can be set "
                     "side by side, but say nothing about scaling or about a change.",
                     first.path.string(), other.path.string(), names,
                     alike ? ": they have few functions and calls in common" : ""),
         true});
    result.obstacle = result.warnings.back().text;
  } else if (renamed && result.warnings.empty() &&
             first.setting().parameters == other.setting().parameters) {
    result.warnings.push_back(
        {fmt::format("The programs have different names{}. They make much the same calls, so they "
                     "are taken as versions of one program.",
                     names),
         true});
  }
}

void judge_whole(const Setup& setup, int expected_status, bool all_are_excerpts,
                 Comparability& result) {
  const RunDigest& run = setup.runs.front();
  std::string why = run.why_partial;
  if (why.empty() && run.exit_status != expected_status && run.exit_status != 0)
    why = fmt::format("the job failed with status {}", run.exit_status);
  if (why.empty() && run.is_excerpt && !all_are_excerpts)
    why = "it lacks the start or the end of its job";
  if (why.empty()) return;
  result.whole = false;
  result.warnings.push_back(
      {fmt::format("{} is partial: {}. Its time cannot be compared with another run's.",
                   setup.path.string(), why),
       true});
  result.obstacle = result.warnings.back().text;
}

/// As `sweep --size` records it; empty if it is not known.
std::string size_of(const Setting& setting) {
  for (const auto& [name, value] : setting.parameters) {
    if (name == "n" || name == "size") return value;
  }
  return "";
}

/// Each run's own warnings. One that others have too, with other figures, is given once.
void add_run_warnings(const Series& series, std::vector<Warning>& warnings) {
  std::vector<std::string> wordings;
  std::vector<std::pair<Warning, std::vector<std::string>>> kinds;
  for (const Setup* setup : series) {
    warnings.insert(warnings.end(), setup->warnings.begin(), setup->warnings.end());
    const std::vector<const RunDigest*> runs = setup->central_runs();
    const RunDigest& run = **std::ranges::max_element(
        runs, {}, [](const auto* each) { return each->warnings.size(); });
    for (const Warning& warning : run.warnings) {
      std::string wording = warning.text;
      std::erase_if(wording,
                    [](char letter) { return (letter >= '0' && letter <= '9') || letter == '.'; });
      const auto known = std::ranges::find(wordings, wording);
      if (known != wordings.end()) {
        kinds[known - wordings.begin()].second.push_back(run.path.string());
        continue;
      }
      wordings.push_back(wording);
      kinds.push_back({{run.path.string() + ": " + warning.text, warning.serious}, {}});
    }
  }
  for (auto& [warning, others] : kinds) {
    if (others.size() > 2) others = {others.front(), count_text(others.size() - 1, "more run")};
    if (!others.empty()) warning.text += " Likewise in " + list_text(others) + ".";
    warnings.push_back(std::move(warning));
  }
}

/// Whether a sizeable region has no more work in all on more threads, and so was divided.
bool divides_a_region(const RunDigest& first, const RunDigest& last, double more_threads) {
  return std::ranges::any_of(first.regions, [&](const RegionDigest& before) {
    if (before.work.time() <= first.useful.time() / 10) return false;
    const auto after = std::ranges::find_if(last.regions, [&](const RegionDigest& region) {
      return region.kind == before.kind && region.from == before.from && region.to == before.to;
    });
    return after != last.regions.end() &&
           after->work.time() < std::sqrt(more_threads) * before.work.time();
  });
}

/// Of all threads: instructions if both runs have them, or else time.
std::optional<double> work_growth(const Setup& first, const Setup& last, bool& counted) {
  std::array<Work, 2> work;
  for (const Setup* setup : {&first, &last}) {
    const std::vector<const RunDigest*> runs = setup->central_runs();
    for (const RunDigest* run : runs) {
      if (!run->efficiency.parallel) return std::nullopt;
      work[setup == &last ? 1 : 0].add(run->useful, run->share_on_core / std::ssize(runs));
    }
  }
  const std::optional<double> growth = quotient(work[1].instructions(), work[0].instructions());
  counted = growth.has_value();
  return counted ? growth : quotient(work[1].time(), work[0].time());
}

}  // namespace

Comparability judge_series(const Series& series) {
  Comparability result;
  // Some programs always end with a status other than 0.
  int usual_status = series.front()->runs.front().exit_status;
  for (const Setup* setup : series) {
    if (setup->runs.front().exit_status != usual_status) usual_status = 0;
  }
  const bool all_are_excerpts = std::ranges::all_of(
      series, [](const Setup* setup) { return setup->runs.front().is_excerpt; });
  for (const Setup* setup : series) {
    judge_whole(*setup, usual_status, all_are_excerpts, result);
    if (setup != series.front() && result.same_program)
      judge_programs(*series.front(), *setup, result);
  }
  add_run_warnings(series, result.warnings);
  return result;
}

const char* name_of(Scaling scaling) {
  constexpr std::array kNames{"strong", "weak", "change"};
  return kNames[static_cast<std::size_t>(scaling)];
}

ScalingChoice choose_scaling(const Series& series, std::optional<Scaling> wanted) {
  const Setting& first = series.front()->setting();
  const Setting& last = series.back()->setting();
  if (first.threads == last.threads)
    return {Scaling::change, "the runs have as many threads", size_of(first) != size_of(last)};
  if (wanted) return {*wanted, "as asked"};
  if (std::ranges::count(first.parameters, std::pair<std::string, std::string>("scaling", "weak")))
    return {Scaling::weak, "as the runs were labelled"};

  const bool other_problem =
      first.parameters != last.parameters ||
      (first.arguments && last.arguments && first.arguments != last.arguments);
  bool counted = false;
  const std::optional<double> growth = work_growth(*series.front(), *series.back(), counted);
  if (!growth) return {Scaling::strong, "assumed, since the runs do not show their work"};
  // Programs size their problem by the number of ranks, but hardly ever by the number of threads.
  if (!other_problem && first.ranks == last.ranks && first.arguments && last.arguments)
    return {Scaling::strong, "the same command on more threads"};

  // Bad strong scaling adds work too. So without a sign that the problem grew, each thread must
  // have kept nearly all of its work.
  const double more_threads = ratio(last.threads, first.threads);
  const bool weak = *growth > (other_problem ? std::sqrt(more_threads) : 0.9 * more_threads);
  if (weak && !other_problem &&
      divides_a_region(*series.front()->central_runs().front(),
                       *series.back()->central_runs().front(), more_threads))
    return {Scaling::strong, "the same command, and part of its work is divided"};
  return {
      weak ? Scaling::weak : Scaling::strong,
      fmt::format("{:.3g} times the {} {} {:.2f} times the {}{}", more_threads,
                  std::cmp_equal(last.threads, last.ranks) ? "ranks" : "threads",
                  counted ? "run" : "take", *growth, counted ? "instructions" : "computing time",
                  weak && !other_problem ? "; if the problem is the same, the ranks only repeat "
                                           "each other's work, and --scaling strong shows that"
                                         : "")};
}

}  // namespace parallax::compare
