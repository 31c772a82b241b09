// The recorder's clock: cheap ticks now, nanoseconds when a chunk is written.
#pragma once

#include <ctime>

#include "format/live.h"

namespace parallax::recorder {

using format::Ticks;

extern bool use_cycle_counter;

/// The raw clock is never slewed, so that it is a straight line in the cycle counter.
inline Nanos clock_now(clockid_t clock = CLOCK_MONOTONIC_RAW) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

inline Ticks ticks() {
#if defined(__x86_64__)
  if (use_cycle_counter) [[likely]] {
    return __builtin_ia32_rdtsc();
  }
#endif
  return static_cast<Ticks>(clock_now());
}

/// The processor may read its counter before an earlier load has seen another thread's store.
inline Ticks ticks_after_loads() {
#if defined(__x86_64__)
  __builtin_ia32_lfence();
#endif
  return ticks();
}

/// Chooses the source of ticks. Call it before any other function here.
void start_clock();

/// Ticks and time as of `start_clock`.
format::TickScale clock_origin();

/// Ticks and time as of now, with the mean rate since `since`.
format::TickScale read_clock(const format::TickScale& since = clock_origin());

}  // namespace parallax::recorder
