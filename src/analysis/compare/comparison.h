// All that `parallax compare` shows, as plain data. Times are seconds. The figures of a setup are
// means over its central repeats, so that they add up as those of one run do.
#pragma once

#include "analysis/compare/comparability.h"

namespace parallax::compare {

struct EfficiencyColumn {
  std::optional<double> global, parallel, load_balance, communication, serialisation, transfer;
  std::optional<double> mpi, openmp, openmp_serial, openmp_load_balance, openmp_overhead;
  std::optional<double> computation, instructions, ipc, frequency;
};

/// One setup.
struct Column {
  std::string label;  ///< what tells it from the others
  Path path;
  Setting setting;
  std::vector<double> repeats;  ///< the elapsed time of each
  Estimate elapsed;
  double outside_window = 0;
  double ideal_share = 1;  ///< of the first column's time, if it scaled perfectly
  /// In weak scaling it is multiplied by the growth of the problem.
  std::optional<double> speedup;
  double ideal_speedup = 1;
  std::optional<Interval> speedup_interval;
  EfficiencyColumn efficiency;
  std::optional<Work> useful;
  LossTimes losses;  ///< all but the computing kinds; known where `useful` is
  double share_on_core = 1;
  std::optional<double> peak_memory, total_memory, page_faults;
};

/// Sums over all threads, but for `slowest`.
struct RegionFigures {
  double visits = 0;
  Work work;
  double slowest = 0;
  std::optional<double> most_instructions;  ///< of one thread
  std::optional<double> slowest_instructions;
  LossTimes losses;  ///< that it is to blame for

  /// The mean thread against the one with most.
  std::optional<double> balance(double threads) const {
    return quotient(work.time(), slowest * threads);
  }
  std::optional<double> instruction_balance(double threads) const {
    return quotient(work.instructions(), most_instructions.value_or(0) * threads);
  }
};

struct ComparedRegion : RegionName {
  std::vector<std::optional<RegionFigures>> columns;  ///< nothing where it never ran
  LossTimes lost;                                     ///< its part of each cause
  bool innocent = false;  ///< it takes a notable time, but has little part in the difference
};

struct ComparedFunction {
  SourceLocation function;
  bool communicates = false;
  std::vector<std::optional<FunctionFigures>> columns;
  double lost = 0;  ///< by the growth of its own time on the average thread
};

/// A culprit with less of a cause than this is not named in words.
constexpr double kNamedPart = 0.05;

struct Culprit {
  std::optional<std::size_t> region;  ///< an index into Comparison::regions
  std::string place;
  SourceLocation location;
  double lost = 0;
};

struct ComparedCause {
  LossKind kind = LossKind::computation_growth;
  double lost = 0;  ///< negative where the last column does better than the ideal
  std::optional<Interval> interval;
  std::vector<Culprit> culprits;  ///< the largest part first
  std::vector<Rank> ranks;
  std::string headline, evidence, advice;

  bool within_noise() const { return interval && interval->holds(0); }
};

struct Suspect {
  std::string pattern;
  std::vector<std::string> matches;
  std::optional<double> lost, share;
  std::string answer;
};

struct Comparison {
  std::string title;
  ScalingChoice scaling;
  Comparability comparability;
  std::vector<Column> columns;  ///< fewest threads first

  // The rest is of the last column against the first.
  /// Its time minus the ideal. Unknown if a run is partial.
  std::optional<double> lost;
  std::optional<Interval> lost_interval;
  std::vector<ComparedCause> causes;  ///< they add up to `lost`; the largest loss first
  std::string why_no_causes;          ///< a clause
  std::vector<ComparedRegion> regions;
  std::vector<ComparedFunction> functions;
  bool sampled = false;
  double unsampled = 0;  ///< the part of the computation's growth that no sample fell in
  std::vector<Suspect> suspects;
  std::string verdict;
  std::vector<std::string> notes;

  bool within_noise() const { return lost_interval && lost_interval->holds(0); }
  /// 1 if time was lost, and -1 if it was saved.
  double direction() const { return lost.value_or(0) < 0 ? -1 : 1; }
  /// What turns a sum over a column's threads into elapsed seconds of the last column.
  double first_weight() const;
  double last_weight() const;
};

struct CompareOptions {
  std::optional<Scaling> scaling;
  std::vector<std::string> suspects;
};

Comparison make_comparison(const Series& series, const CompareOptions& options = {});

}  // namespace parallax::compare
