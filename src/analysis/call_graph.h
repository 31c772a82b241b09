// Who calls a function and whom it calls, from a profile's tree.
#pragma once

#include "analysis/breakdown.h"

namespace parallax {

struct Neighbours {
  struct Call {
    std::string function;
    double total = 0;  ///< of the callee, in calls from the caller
  };
  std::string function;
  double self = 0;
  double total = 0;
  std::vector<Call> callers, callees;  ///< largest first
};

/// `name` is a function's name, or a part of only one in any letter case. Throws a UsageError.
Neighbours find_neighbours(const Breakdown& breakdown, const std::string& name);

}  // namespace parallax
