// The tables of a comparison's text, and the factors that the viewer and JSON share with it.
#pragma once

#include "analysis/compare/comparison.h"
#include "present/terminal.h"

namespace parallax {

std::vector<std::string> efficiency_columns(const compare::Comparison& comparison,
                                            const Style& style);
std::vector<std::string> compared_regions(const compare::Comparison& comparison, const Style& style,
                                          bool all);
std::vector<std::string> compared_functions(const compare::Comparison& comparison,
                                            const Style& style, bool all);

/// Each factor's name in JSON, its row's title, and where it is kept.
struct FactorRow {
  const char* key;
  const char* title;
  std::optional<double> compare::EfficiencyColumn::*value;
  enum class Shown : std::uint8_t { always, with_ranks, with_threads, with_both };
  Shown shown = Shown::always;
};
std::span<const FactorRow> factor_rows();
/// Those that mean something for these runs. A larger problem, for one, is no loss of efficiency.
std::vector<FactorRow> shown_factors(const compare::Comparison& comparison);

}  // namespace parallax
