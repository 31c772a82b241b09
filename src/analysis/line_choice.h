// Sorts, filters and shortens the lines of a breakdown.
#pragma once

#include "analysis/breakdown.h"

namespace parallax {

struct LineChoice {
  enum class Order { self, total, calls, max, name };
  std::optional<Order> order;  ///< by default total in a tree, and self elsewhere
  std::string filter;          ///< a part of a name, file or call site, in any letter case
  std::optional<std::size_t> limit;

  /// Throws a UsageError. An empty text is the default.
  static std::optional<Order> parse_order(const std::string& text);
  bool accepts(const std::string& name) const;
};

/// How many lines that passed the filter the limit left out.
struct LinesLeftOut {
  std::size_t functions = 0;
  std::size_t sites = 0;
  std::size_t tree = 0;
};

/// In the tree, siblings are sorted; a match keeps the lines above and below it; and the limit
/// keeps the paths with the largest totals.
LinesLeftOut choose_lines(const Run& run, const LineChoice& choice, Costs& costs);

}  // namespace parallax
