// Decides whether a new version is worse than the base, from repeated runs of both.
#pragma once

#include "analysis/compare/comparison.h"

namespace parallax::compare {

/// Fractions of the base's value.
struct Limits {
  double slowdown = 0.05;
  std::optional<double> memory_growth, efficiency_drop;
  double assumed_noise = 0.05;  ///< a run's standard deviation, where neither side has repeats
};

/// From best to worst.
enum class Outcome : std::uint8_t { improved, passed, too_noisy, regressed };
const char* name_of(Outcome outcome);

enum class Metric : std::uint8_t { elapsed, peak_memory, parallel_efficiency };
const char* name_of(Metric metric);

struct Judgement {
  Estimate base, now;
  double limit = 0;
  double worsening = 0;  ///< as a fraction; negative if it got better
  Interval interval;     ///< of `worsening`
  bool noise_assumed = false;
  Outcome outcome = Outcome::passed;
  std::optional<std::size_t> repeats_needed;  ///< of each side, if it is too noisy
};

/// Of a measure for which less is better. It has regressed if it is past `limit` and beyond the
/// noise, and has passed if the whole interval is within `limit`. A false alarm's chance is shared
/// among `tests` judgements.
Judgement judge(std::span<const double> base, std::span<const double> now, double limit,
                double assumed_noise, std::size_t tests = 1);

struct CheckedMetric : Judgement {
  Metric metric = Metric::elapsed;
};

struct CheckedSetup {
  std::string label;
  std::vector<CheckedMetric> metrics;  ///< the elapsed time first
  Comparison comparison;
};

struct Check {
  Outcome outcome = Outcome::passed;
  std::string verdict;
  std::vector<CheckedSetup> setups;
  std::vector<Warning> warnings;
};

/// Throws an Error if the runs cannot be compared.
Check make_check(const std::vector<Setup>& base, const std::vector<Setup>& now,
                 const Limits& limits);

}  // namespace parallax::compare
