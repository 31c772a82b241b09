// A rank's samples as the views of a profile. Their functions are CodeIds.
#pragma once

#include <set>

#include "analysis/rank_costs.h"
#include "analysis/samples/rank_samples.h"

namespace parallax {

struct SampledCosts {
  MethodCosts all;  ///< its sites are source lines
  /// Functions to list beside the timed ones. Their self time is in no timed function's.
  MethodCosts besides_timed;
  std::map<CodeId, SampleCost> self;  ///< by function and by line
  Nanos in_regions = 0;
};

class SampledCostsMaker {
 public:
  SampledCostsMaker(const Run& run, const FunctionTable& timed, const BreakdownOptions& options);

  const CodeTable& code() const { return code_; }
  /// Takes the time that the samples explain away from what `timed` could not divide up.
  SampledCosts make(Rank rank, Span window, RankCosts& timed) const;

 private:
  void add_functions(const SampledStack& stack, PathTree& paths, const Cost& cost,
                     std::uint32_t depth) const;
  CodeId add_lines(const SampledStack& stack, PathTree& paths) const;
  bool is_listed_besides(CodeId function) const;
  double share_out(Amount sampled, RankCosts& timed) const;

  const Run& run_;
  const BreakdownOptions& options_;
  CodeTable code_;
  std::set<std::string, std::less<>> timed_names_;
  std::set<FunctionId> bodies_;  ///< of OpenMP regions and tasks
};

}  // namespace parallax
