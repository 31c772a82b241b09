// Sorts runs into repeats of the same thing, and those into the series that are worth comparing.
#pragma once

#include "analysis/compare/digest.h"
#include "analysis/compare/statistics.h"

namespace parallax::compare {

/// One way to run the program, and its repeats.
struct Setup {
  Path path;                    ///< the run, or the folder of the repeats
  std::vector<RunDigest> runs;  ///< not empty
  std::vector<Warning> warnings;

  const Setting& setting() const { return runs.front().setting; }
  /// `measure` of each run.
  template <class Measure>
  std::vector<double> values(Measure measure) const {
    std::vector<double> values;
    values.reserve(runs.size());
    for (const RunDigest& run : runs) values.push_back(std::invoke(measure, run));
    return values;
  }
  /// The runs that count towards the mean of the elapsed time.
  std::vector<const RunDigest*> central_runs() const;
};

/// Fewest threads first. The last is judged against the first.
using Series = std::vector<const Setup*>;

/// Groups the runs that were found under one name, in the order in which they were recorded. A
/// partial run among whole repeats is left out, with a warning.
std::vector<Setup> group_repeats(std::vector<RunDigest> runs);

/// Each setup of `first` with the one of `second` that has its ranks, threads and parameters.
std::vector<Series> pair_setups(const std::vector<Setup>& first, const std::vector<Setup>& second);

/// `named` has the setups under each of the user's names. They make one series, except that two
/// sweeps are compared point by point, and that each size in a grid has a series of its own.
std::vector<Series> split_series(const std::vector<std::vector<Setup>>& named);

/// "4 ranks", "4 threads", "2 ranks x 4 threads".
std::string layout_text(const Setting& setting);
/// "n=100, version=old".
std::string parameters_text(const Setting& setting);

}  // namespace parallax::compare
