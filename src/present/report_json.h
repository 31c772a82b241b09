#pragma once

#include "analysis/report.h"

namespace parallax {

std::string report_json(const Report& report);

}  // namespace parallax
