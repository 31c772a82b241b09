// Adds up the steps of one thread, rank, host, program or run.
#pragma once

#include "table/engine/digest.h"

namespace parallax::table {

/// What one object adds to a Tally.
struct ObjectPart {
  Cells cells;
  std::array<Range, kAxisCount> ranges;
  std::array<bool, kAxisCount> is_fine{};
  bool needs_bins = false;
};

/// `thread` is the object's first, and `functions` are all that the question names. With a
/// digest, the question is its own side.
ObjectPart tally_object(const Evaluator& evaluator, const Question& question,
                        const std::vector<FunctionPtr>& functions, const Digest* digest,
                        std::uint32_t thread, bool ranges_only);

}  // namespace parallax::table
