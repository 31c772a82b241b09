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

/// A counter that was not read, or that ran for only a part of the time, is unknown.
struct CounterTotals {
  std::optional<std::uint64_t> instructions, cycles, l2_misses;
  std::optional<double> instructions_per_cycle;
  Nanos time = 0;  ///< in which they were counted; 0 if that is not known
  std::array<std::optional<std::uint64_t>, kCounterCount> counts{};

  static CounterTotals of(const CounterAmounts& amounts, Nanos time);

  std::optional<std::uint64_t> operator[](Counter counter) const {
    return counts[static_cast<std::size_t>(counter)];
  }
  std::optional<double> per_microsecond(Counter counter) const;
  std::optional<double> per_thousand_instructions(Counter counter) const;
};

/// Of all threads on processors. `by_thread` gets each one's part, in the order of Run::threads.
CounterTotals count_useful(const Run& run, Span window,
                           std::vector<CounterTotals>* by_thread = nullptr);

}  // namespace parallax
