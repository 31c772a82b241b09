// What the recorder may rely on where it runs. `parallax doctor` reports the same answers.
#pragma once

#include <string>

namespace parallax::format {

/// Whether the cycle counter runs at one rate, and in step on all cores.
bool cycle_counter_is_reliable();

/// Whether a write to reserved, mapped space in `folder` can never fail. On network and
/// copy-on-write file systems it can, and the process would then die of SIGBUS.
bool mapped_writes_are_safe(const std::string& folder);

}  // namespace parallax::format
