// Turns the names of `record --counters` into perf_event's codes.
#pragma once

#include <string>

namespace parallax::launch {

/// `names` is a list with commas. Returns a text for Settings::counters. A name that this machine
/// does not know is left for the recorder to explain. Throws a UsageError for a malformed list.
std::string choose_counters(const std::string& names);

}  // namespace parallax::launch
