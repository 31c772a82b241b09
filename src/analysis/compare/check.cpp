#include "analysis/compare/check.h"

#include <fmt/core.h>

#include <cmath>

#include "store/words.h"

namespace parallax::compare {
namespace {

std::string setup_label(const Setup& setup) {
  const std::string parameters = parameters_text(setup.setting());
  return layout_text(setup.setting()) + (parameters.empty() ? "" : ", " + parameters);
}

std::vector<Series> pairs_to_check(const std::vector<Setup>& base, const std::vector<Setup>& now,
                                   std::vector<Warning>& warnings) {
  if (base.size() == 1 && now.size() == 1 && base[0].setting().threads == now[0].setting().threads)
    return {{base.data(), now.data()}};
  std::vector<Series> pairs = pair_setups(base, now);
  if (pairs.empty()) {
    throw Error(fmt::format(
        "the two sides have no ranks, threads and parameters in common: {} ran on {}, and {} on "
        "{}. For a study of scaling, use parallax compare",
        base[0].path.string(), setup_label(base[0]), now[0].path.string(), setup_label(now[0])));
  }
  for (const std::vector<Setup>* side : {&base, &now}) {
    for (const Setup& setup : *side) {
      const auto holds = [&](const Series& pair) { return std::ranges::count(pair, &setup) != 0; };
      if (std::ranges::none_of(pairs, holds))
        warnings.push_back(
            {setup.path.string() + " has no counterpart, and is not checked.", true});
    }
  }
  return pairs;
}

/// Less is better, so an efficiency is turned over.
std::vector<double> costs_of(const Setup& setup, Metric metric) {
  return setup.values([metric](const RunDigest& run) {
    if (metric == Metric::elapsed) return run.elapsed;
    if (metric == Metric::peak_memory && run.memory) return static_cast<double>(run.memory->most);
    if (metric == Metric::parallel_efficiency && run.efficiency.parallel)
      return 1 / *run.efficiency.parallel;
    throw Error(fmt::format("{} does not tell its {}", run.path.string(),
                            metric == Metric::peak_memory ? "peak memory" : "efficiency"));
  });
}

CheckedMetric check_metric(const Series& pair, Metric metric, double limit, const Limits& limits,
                           std::size_t tests) {
  const bool turned = metric == Metric::parallel_efficiency;
  CheckedMetric checked{judge(costs_of(*pair[0], metric), costs_of(*pair[1], metric),
                              turned ? limit / (1 - limit) : limit, limits.assumed_noise, tests),
                        metric};
  if (!turned) return checked;
  for (double* part :
       {&checked.limit, &checked.worsening, &checked.interval.low, &checked.interval.high})
    *part /= 1 + *part;
  for (Estimate* side : {&checked.base, &checked.now}) *side = *side * std::pow(side->mean, -2);
  return checked;
}

/// A slowdown that goes away without the time in which other programs had the cores is theirs.
bool explained_by_other_work(const Series& pair, const CheckedMetric& elapsed) {
  const auto own_time = [](const RunDigest& run) { return run.elapsed - run.kept_off_cores; };
  return estimate(pair[1]->values(own_time)).mean <=
         (1 + elapsed.limit) * estimate(pair[0]->values(own_time)).mean;
}

std::string check_verdict(const Check& check) {
  const CheckedSetup* setup = &check.setups.front();
  const CheckedMetric* worst = &setup->metrics.front();
  for (const CheckedSetup& each : check.setups) {
    for (const CheckedMetric& metric : each.metrics) {
      if (std::pair(metric.outcome, metric.worsening - metric.limit) <=
          std::pair(worst->outcome, worst->worsening - worst->limit))
        continue;
      setup = &each;
      worst = &metric;
    }
  }
  constexpr std::array kSubjects{"the time", "the peak memory", "the parallel efficiency"};
  const std::string how = std::abs(worst->worsening) < 5e-4
                              ? "the same"
                              : percent_text(std::abs(worst->worsening)) +
                                    (worst->worsening > 0 ? " worse" : " better");
  const std::string what =
      fmt::format("{}{} is {}", kSubjects[static_cast<std::size_t>(worst->metric)],
                  check.setups.size() > 1 ? " on " + setup->label : "", how);
  const std::string limit = fmt::format("{:g}%", 100 * worst->limit);
  if (check.outcome == Outcome::regressed)
    return fmt::format("Regression: {}, and the limit is {}.", what, limit);
  if (check.outcome != Outcome::too_noisy) return fmt::format("No regression: {}.", what);
  std::string text = fmt::format(
      "The noise is too large to tell: {}, but could be up to {} worse, and the limit is {}.", what,
      percent_text(worst->interval.high), limit);
  if (worst->noise_assumed) return text + " Repeat the runs: one of each does not show the noise.";
  if (!worst->repeats_needed) return text;
  return text + fmt::format(" About {} runs of each would tell.", *worst->repeats_needed);
}

}  // namespace

const char* name_of(Outcome outcome) {
  constexpr std::array kNames{"improved", "passed", "too_noisy", "regressed"};
  return kNames[static_cast<std::size_t>(outcome)];
}

const char* name_of(Metric metric) {
  constexpr std::array kNames{"elapsed_s", "peak_memory", "parallel_efficiency"};
  return kNames[static_cast<std::size_t>(metric)];
}

Judgement judge(std::span<const double> base, std::span<const double> now, double limit,
                double assumed_noise, std::size_t tests) {
  Judgement result{estimate(base), estimate(now), limit};
  result.worsening = result.now.mean / result.base.mean - 1;
  result.noise_assumed = base.size() == 1 && now.size() == 1;
  const auto with_noise = [&](Estimate side) {
    constexpr double kAsGoodAsKnown = 1000;
    if (result.noise_assumed)
      side = {side.mean, 1, std::pow(assumed_noise * side.mean, 2), kAsGoodAsKnown};
    return side;
  };
  const Interval ratios = *ratio_interval(with_noise(result.base), with_noise(result.now),
                                          1 - (1 - kConfidence) / static_cast<double>(tests));
  result.interval = {ratios.low - 1, ratios.high - 1};
  if (result.interval.low > 0 && result.worsening > limit) {
    result.outcome = Outcome::regressed;
  } else if (result.interval.high <= limit) {
    const bool better = result.interval.high < 0 && result.worsening < -limit;
    result.outcome = better ? Outcome::improved : Outcome::passed;
  } else {
    result.outcome = Outcome::too_noisy;
    // For a margin of half the limit, at two standard errors.
    const auto spread = [](const Estimate& side) {
      return side.variance * static_cast<double>(side.count) / (side.mean * side.mean);
    };
    const double needed = 16 * (spread(result.base) + spread(result.now)) / (limit * limit);
    constexpr double kHopeless = 1000;
    if (!result.noise_assumed && needed < kHopeless) {
      result.repeats_needed =
          std::max(static_cast<std::size_t>(needed) + 1, 2 * std::min(base.size(), now.size()) + 1);
    }
  }
  return result;
}

Check make_check(const std::vector<Setup>& base, const std::vector<Setup>& now,
                 const Limits& limits) {
  Check check{.outcome = Outcome::improved};
  const std::vector<Series> pairs = pairs_to_check(base, now, check.warnings);
  std::vector<std::pair<Metric, double>> metrics{{Metric::elapsed, limits.slowdown}};
  if (limits.memory_growth) metrics.emplace_back(Metric::peak_memory, *limits.memory_growth);
  if (limits.efficiency_drop)
    metrics.emplace_back(Metric::parallel_efficiency, *limits.efficiency_drop);

  for (const Series& pair : pairs) {
    CheckedSetup setup{layout_text(pair[1]->setting()), {}, make_comparison(pair)};
    if (pairs.size() > 1) setup.label = setup_label(*pair[1]);
    const Comparability& comparability = setup.comparison.comparability;
    if (!comparability.whole || !comparability.same_program) throw Error(comparability.obstacle);
    check.warnings.insert(check.warnings.end(), comparability.warnings.begin(),
                          comparability.warnings.end());
    for (const auto& [metric, limit] : metrics)
      setup.metrics.push_back(
          check_metric(pair, metric, limit, limits, pairs.size() * metrics.size()));
    CheckedMetric& elapsed = setup.metrics.front();
    if (elapsed.outcome == Outcome::regressed && explained_by_other_work(pair, elapsed)) {
      elapsed.outcome = Outcome::too_noisy;
      check.warnings.push_back(
          {"Other programs took the cores of " + pair[1]->path.string() +
               " for long enough to explain its slowdown. Run it again on a quiet machine.",
           true});
    }
    for (const CheckedMetric& metric : setup.metrics)
      check.outcome = std::max(check.outcome, metric.outcome);
    check.setups.push_back(std::move(setup));
  }
  check.verdict = check_verdict(check);
  return check;
}

}  // namespace parallax::compare
