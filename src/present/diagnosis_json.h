// The diagnosis's part of the report's JSON.
#pragma once

#include "analysis/report.h"
#include "present/json.h"

namespace parallax {

Json waits_json(const Report& report);
Json findings_json(const Report& report);

/// Adds the keys wait_sites, regions, iterations, critical_path, ideal_network_s, clocks and hang,
/// and each rank's waits.
void add_diagnosis(Json& json, const Report& report);

}  // namespace parallax
