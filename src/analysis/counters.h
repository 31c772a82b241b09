// Hardware counters during useful time: burst by burst, and in all.
#pragma once

#include <functional>

#include "analysis/counter_line.h"

namespace parallax {

/// A stretch of useful time within one region, with no row inside.
struct CountedBurst {
  Span span;
  Nanos useful = 0;                ///< less than the span only among folded polls
  std::optional<RegionId> region;  ///< the innermost that is open
  CounterAmounts counters;
};

/// Visits the thread's bursts in order, clipped to `window`.
void for_each_counted_burst(const Run& run, const Thread& thread, Span window,
                            const std::function<void(const CountedBurst&)>& visit);

/// Of all threads on processors. A counter that was not read, or that ran for only a part of the
/// useful time, is unknown.
struct CounterTotals {
  std::optional<std::uint64_t> instructions, cycles, l2_misses;
  std::optional<double> instructions_per_cycle;
};

CounterTotals count_useful(const Run& run, Span window);

}  // namespace parallax
