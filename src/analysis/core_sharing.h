// Finds ranks and threads that did not have a core to themselves.
#pragma once

#include "analysis/diagnosis/results.h"

namespace parallax {

struct CoreSharing {
  /// The host with the most threads to a core, judged by where they were allowed to run.
  struct Crowd {
    std::string host;
    std::size_t threads = 0;
    std::size_t cores = 0;
    std::size_t hosts = 0;  ///< how many hosts were crowded
    bool of_ranks = true;   ///< the ranks alone are too many, and `threads` counts only them
  };
  std::optional<Crowd> crowd;
  /// The mean share of the run that threads were ready but kept off the processor, by the kernel's
  /// account. It also shows competition from other programs.
  std::optional<double> waiting_share;

  bool shared() const { return crowd || waiting_share.value_or(0) > 0.1; }
};

CoreSharing find_core_sharing(const Run& run);

/// What waiting for cores cost within `window`, if that is notable.
std::optional<Finding> sharing_finding(const Run& run, Span window, const CoreSharing& cores);

}  // namespace parallax
