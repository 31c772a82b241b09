// A report for the terminal.
#pragma once

#include "analysis/report.h"
#include "present/terminal.h"

namespace parallax {

/// One screen, the conclusion first. It holds the serious warnings; the caller prints the others.
/// With `all`, every finding is spelt out, and waits and regions get tables.
std::string report_text(const Report& report, const Style& style, bool all = false);

/// The five lines with which `record` ends.
std::string summary_text(const Report& report, const Style& style);

}  // namespace parallax
