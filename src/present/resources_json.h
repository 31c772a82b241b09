// The report's keys on hot code, counters and memory.
#pragma once

#include "analysis/report.h"
#include "present/counters_json.h"

namespace parallax {

/// Call it last: it also completes the counters, ranks, regions and findings that `json` has.
void add_resources(Json& json, const Report& report);

Json hot_spot_json(const std::optional<HotSpot>& spot);

}  // namespace parallax
