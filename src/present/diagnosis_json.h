// The diagnosis's part of the report's JSON.
#pragma once

#include "analysis/report.h"
#include "present/json.h"

namespace parallax {

Json waits_json(const Report& report);
Json findings_json(const Report& report);

/// Adds the other keys of docs/diagnosis.md and docs/openmp.md, and each rank's waits.
void add_diagnosis(Json& json, const Report& report);

}  // namespace parallax
