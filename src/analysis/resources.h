// What each thread used of the machine within a window, and on which code.
#pragma once

#include "analysis/counters.h"

namespace parallax {

struct HotFunction {
  std::string name;
  SourceLocation line;  ///< its costliest; for a library's function, the line that calls it
  Nanos time = 0;
  double share = 0;  ///< of all sampled computing
  CounterTotals counters;
};

struct Resources {
  static constexpr std::size_t kSlices = 20;
  using MemoryCurve = std::array<std::optional<std::uint64_t>, kSlices>;

  /// As Run::threads, or empty. Of the hardware while computing; of the kernel in all the window.
  std::vector<CounterTotals> hardware, kernel;
  CounterTotals kernel_sum;
  /// By rank: the most resident bytes seen in each equal slice of the window.
  std::vector<MemoryCurve> memory;
  std::vector<HotFunction> hot_functions;  ///< the ten with most time
};

/// Leaves `hardware` to count_useful.
Resources find_resources(const Run& run, Span window);

}  // namespace parallax
