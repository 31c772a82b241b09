// Counts the messages that lack their other half, without pairing any.
#pragma once

#include "store/run.h"

namespace parallax {

/// Sends without a receive plus receives without a send, over the whole run. Nothing if a rank or
/// a part of a timeline is missing, because the other half may lie there.
std::optional<std::uint64_t> count_unmatched(const Run& run);

}  // namespace parallax
