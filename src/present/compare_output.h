// Comparisons as text and as JSON.
#pragma once

#include "analysis/compare/comparison.h"
#include "present/terminal.h"

namespace parallax {

/// Of several series, all but the last leave out their tables of code, unless `all`.
std::string compare_text(std::span<const compare::Comparison> comparisons, const Style& style,
                         bool all);

/// The object describes the last series, and has the others under "other_series".
std::string compare_json(std::span<const compare::Comparison> comparisons);

/// The causes that matter, the one that does most to the difference first.
std::vector<const compare::ComparedCause*> notable_causes(const compare::Comparison& comparison);

/// "solve at heat.c:42 (62%); ...", or nothing.
std::string culprits_text(const compare::ComparedCause& cause, std::size_t most);

}  // namespace parallax
