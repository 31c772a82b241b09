// A function that takes much of some time, and its costliest line.
#pragma once

#include "store/run.h"

namespace parallax {

struct HotSpot {
  SourceLocation line;
  std::string library;      ///< the function of a library that this line mostly calls, if any
  SourceLocation location;  ///< the line or, if it was inlined from a header, the line of the call
  SourceLocation caller;    ///< of the location's function
  double share = 0;         ///< the function's

  /// It explains so much that it stands for the whole.
  bool is_conclusive() const { return share >= 0.5; }
};

/// "relax at heat.c:12 (calling exp), called from main at heat.c:40".
std::string hot_spot_text(const HotSpot& spot, bool with_caller = true);

}  // namespace parallax
