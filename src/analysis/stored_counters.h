// Hardware counters of a run without a timeline.
#pragma once

#include "store/run.h"

namespace parallax {

/// The counter's sum over all functions that compute, on all threads on processors. Unknown if a
/// thread lacks it, or if computing cannot be told from waiting.
std::optional<std::uint64_t> count_stored(const Run& run, const EventType& counter);

}  // namespace parallax
