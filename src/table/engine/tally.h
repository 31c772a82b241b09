// Adds up the pieces of some functions in cells, by the values of up to three others.
#pragma once

#include "table/engine/evaluator.h"
#include "table/engine/question.h"

namespace parallax::table {

struct Tally {
  std::vector<Cells> groups;             ///< each has the cells of one object, or pair of objects
  std::array<Range, kAxisCount> ranges;  ///< of `fitted` axes
  std::array<KeyNumbers<1>, kAxisCount> classes;  ///< of `digits` axes
  std::array<bool, kAxisCount> is_fine{};  ///< `digits` met more than whole numbers below 100
  /// There were too many values to keep apart until the bins are known, so `groups` is empty.
  bool needs_bins = false;
};

/// One pass, objects side by side. The result does not depend on the number of workers.
Tally tally(Evaluator& evaluator, const Question& question);

}  // namespace parallax::table
