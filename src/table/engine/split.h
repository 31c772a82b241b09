// A function of a large group has the steps of all its threads. If each thread were cut into pieces
// with it, the time would grow with the square of their number. So it is kept apart where possible.
#pragma once

#include "table/engine/question.h"

namespace parallax::table {

struct SplitQuestion {
  /// The question without the shared functions, which are null in it.
  Question own;
  /// The axes and the conditions that many objects share, and the terms that they do.
  Question shared;
  std::vector<std::size_t> shared_terms;  ///< the place of each in `own`
};

/// Nothing if there is no shared function, or if one is needed step by step beside another.
std::optional<SplitQuestion> split_question(const Question& question, const Objects& objects);

}  // namespace parallax::table
