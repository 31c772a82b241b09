// What the two ways of recording OpenMP have in common.
#pragma once

#include "recorder/core/forwarding.h"

namespace parallax::recorder {

/// How many teams the thread has started and not yet joined.
inline std::uint32_t teams_led(const ThreadLog& log) {
  return static_cast<std::uint32_t>(std::ranges::count(log.open_regions(), kParallel));
}

/// The key of the team that the thread is about to start. It fits in 24 bits.
inline std::uint32_t team_key(const ThreadLog& log) {
  return (log.number() % 0xFFFF + 1) << 8 | teams_led(log) % 256;
}

/// Opens the calling thread's share of a parallel region.
Depth enter_body(SiteId site, std::uint32_t team, std::int32_t size) noexcept;

}  // namespace parallax::recorder
