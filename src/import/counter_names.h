#pragma once

#include "format/records.h"

namespace parallax::import {

/// What the counter that PAPI or perf calls `name` counts.
inline format::Meaning counter_meaning(std::string_view name) {
  using format::Meaning;
  if (name == "PAPI_TOT_INS" || name == "instructions") return Meaning::instructions;
  if (name == "PAPI_TOT_CYC" || name == "cycles" || name == "cpu-cycles") return Meaning::cycles;
  if (name == "PAPI_L3_TCM" || name == "cache-misses") return Meaning::last_level_misses;
  return name == "PAPI_L2_TCM" || name == "PAPI_L2_DCM" ? Meaning::l2_misses : Meaning::counter;
}

}  // namespace parallax::import
