// The tables of a comparison's text.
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
  Shown shown = Shown::always;  ///< in the text
};
std::span<const FactorRow> factor_rows();

}  // namespace parallax
