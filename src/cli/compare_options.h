// What compare, sweep and check share: opening many runs, and printing a comparison.
#pragma once

#include "analysis/compare/setup.h"
#include "cli/run_options.h"

namespace parallax::cli {

/// For each of `names`, which is a run or a folder of runs, its setups.
std::vector<std::vector<compare::Setup>> open_setups(const std::vector<std::string>& names,
                                                     const RunOptions& options,
                                                     bool with_functions);

class CompareOptions {
 public:
  void declare(Options& options);
  /// Throws a UsageError. Call it before anything slow.
  void validate() const;
  void print_comparison(const std::vector<std::string>& names) const;

  const RunOptions& of_runs() const { return run_options_; }
  bool json() const { return json_; }

 private:
  bool json_ = false;
  bool all_ = false;
  std::string scaling_;
  std::vector<std::string> suspects_;
  RunOptions run_options_;
};

}  // namespace parallax::cli
