// The costs of one rank, by function, by call site and by path.
#pragma once

#include <set>

#include "analysis/breakdown.h"
#include "analysis/path_tree.h"

namespace parallax {

struct MethodCosts {
  FlatCosts functions;
  FlatCosts sites;
  PathTree tree;  ///< as it is shown: with callers, and direct recursion folded
  Amount self = 0;
};

struct RankCosts {
  MethodCosts exact, sampled;
  Nanos lived = 0;
  Nanos outside = 0;
  Nanos unsampled = 0;  ///< the part of `outside` that no sample stands for
  Nanos unseen = 0;     ///< and that of `unrecorded`
  Nanos unrecorded = 0;
  bool lacks_paths = false;   ///< it has a flat profile with nested functions, but no call paths
  std::set<RegionId> folded;  ///< those with calls that were counted, but not timed one by one
};

/// `options.metric` is spelled as the run stores it.
RankCosts sum_rank(const Run& run, Rank rank, const Window& window, const BreakdownOptions& options,
                   const FunctionTable& functions);

/// Throws an Error if `tree` has more paths than can be shown in bounded memory.
void check_size(const PathTree& tree);

}  // namespace parallax
