// Counters as keys of a JSON object.
#pragma once

#include "analysis/counters.h"
#include "present/json.h"

namespace parallax {

/// The counts, and the rates that follow from them.
void add_hardware_counters(Json& object, const Run& run, const CounterTotals& counters);
void add_kernel_counters(Json& object, const CounterTotals& counters);

}  // namespace parallax
