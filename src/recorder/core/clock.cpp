#include "recorder/core/clock.h"

#include "format/host.h"

namespace parallax::recorder {
namespace {

format::TickScale first_reading;

/// The tightest of a few tries, because an interrupt between the two readings would skew them.
format::TickScale read_pair() {
  format::TickScale best;
  Ticks tightest = ~Ticks{0};
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Ticks before = ticks();
    const Nanos time = clock_now();
    const Ticks width = ticks() - before;
    if (width >= tightest) continue;
    tightest = width;
    best = {use_cycle_counter ? before + width / 2 : static_cast<Ticks>(time), time};
  }
  return best;
}

}  // namespace

bool use_cycle_counter = false;

void start_clock() {
  if (first_reading.time != 0) return;
  use_cycle_counter = format::cycle_counter_is_reliable();
  first_reading = read_pair();
}

format::TickScale clock_origin() {
  return first_reading;
}

format::TickScale read_clock(const format::TickScale& since) {
  format::TickScale now = read_pair();
  const bool advanced = now.tick > since.tick && now.time > since.time;
  now.nanos_per_tick = advanced ? static_cast<double>(now.time - since.time) /
                                      static_cast<double>(now.tick - since.tick)
                                : since.nanos_per_tick;
  return now;
}

}  // namespace parallax::recorder
