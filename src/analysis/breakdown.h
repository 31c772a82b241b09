// All that `parallax profile` shows, as plain data: costs by function, by call site and by path.
#pragma once

#include "analysis/counters.h"
#include "analysis/window.h"

namespace parallax {

/// One figure on each rank, the rank's threads added up. A rank that never got there has 0.
struct Spread {
  double least = 0;
  double mean = 0;
  double most = 0;
  Rank rank_with_most = 0;
};

struct Figure {
  double sum = 0;                ///< over all threads
  std::optional<Spread> spread;  ///< unknown if the tool gave only the sum
};

struct CostLine {
  SourceLocation function;  ///< its name, and where it is defined
  SiteId site = kUnknownSite;
  std::uint32_t depth = 0;      ///< in a tree
  std::optional<Rank> ranks;    ///< how many got there
  std::optional<Figure> count;  ///< calls or samples
  std::optional<Figure> self;   ///< unknown for a function that is known only as a caller
  Figure total;                 ///< recursion counts once; for such a caller, the calls below it
  std::shared_ptr<const CounterTotals> counters;  ///< of its own samples, if they have any
  bool total_is_partial = false;                  ///< the rest of it was not measured
};

/// The source line of an entry in the sampled sites.
SourceLocation sampled_line(const Run& run, const CostLine& line);

/// The costs found by one way of measuring, in nanoseconds or the metric's own unit.
struct Costs {
  std::vector<CostLine> functions;
  std::vector<CostLine> sites;
  std::vector<CostLine> tree;  ///< each line is followed by the lines below it
  double whole = 0;            ///< what shares are fractions of
};

struct Breakdown {
  const Run* run = nullptr;
  Window window;
  std::size_t threads = 0;
  bool complete = true;
  std::string metric;                ///< empty for time
  std::vector<std::string> metrics;  ///< the names of all that the run measured
  Costs exact;
  std::optional<Costs> sampled;  ///< overlaps `exact`
  /// The samples are whole stacks. Their sites are then source lines, and `exact.functions` also
  /// lists sampled functions, which stand for all of `outside` but `unsampled`.
  bool has_stacks = false;
  bool samples_in_regions = false;  ///< so many that only `sampled` tells those functions' time
  std::optional<Figure> unsampled;
  std::optional<Figure> unseen;      ///< what they leave of `unrecorded`
  std::optional<Figure> outside;     ///< time in no region
  std::optional<Figure> unrecorded;  ///< time in holes of the timeline
  std::vector<Warning> warnings;
};

struct BreakdownOptions {
  std::string metric;  ///< in any letter case; by default time, or else the run's first metric
  bool tree = false;
  /// Levels of the tree. One of more than 200,000 paths is refused.
  std::optional<std::uint32_t> depth;
};

/// Lines are in no useful order: see analysis/line_choice.h. A run without a timeline is always
/// taken whole. One pass, in parallel; memory does not grow with the run's length.
Breakdown make_breakdown(const Run& run, const Window& window, const BreakdownOptions& options);

}  // namespace parallax
