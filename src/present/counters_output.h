// Counters as columns of a table.
#pragma once

#include <string>
#include <vector>

#include "analysis/counters.h"

namespace parallax {

/// The rates that any of a table's rows has.
class CounterColumns {
 public:
  /// With `brief`, only instructions a cycle and cache misses.
  explicit CounterColumns(bool brief) : brief_(brief) {}

  void note(const CounterTotals& counters);
  std::vector<std::string> titles() const;
  std::vector<std::string> cells(const CounterTotals& counters) const;

 private:
  bool brief_;
  std::array<bool, 5> shown_{};
};

}  // namespace parallax
