// Wrappers for functions whose arguments are all integers or pointers. Those travel in the same
// registers and stack slots whatever their types, so one wrapper serves every signature.
#pragma once

#include "recorder/core/redirect.h"
#include "recorder/core/session.h"

namespace parallax::recorder {

using Word = std::uintptr_t;
/// No wrapped function has more arguments.
#define PARALLAX_WORDS \
  Word w0, Word w1, Word w2, Word w3, Word w4, Word w5, Word w6, Word w7, Word w8, Word w9, Word w10
#define PARALLAX_FROM_THIRD_WORD w2, w3, w4, w5, w6, w7, w8, w9, w10
using WideFunction = Word (*)(PARALLAX_WORDS);
using NarrowFunction = Word (*)(Word, Word, Word, Word, Word, Word);

struct Forwarding {
  RegionId region = 0;  ///< its construct decides what rows a call becomes
  /// Replaces the first argument.
  Word (*prepare)(Word first, SiteId site) = nullptr;
  /// The region instead if the function returns 0. Only for a region with nothing nested.
  std::optional<RegionId> if_zero;
  void* inner = nullptr;  ///< if not null, it is called in place of the wrapped function
};

/// Does nothing if `real` is null or is wrapped already.
void add_wrapper(Redirections& redirections, void* real, const Forwarding& forwarding);

/// Looks the log up anew, because the process may have forked since the region was entered.
[[gnu::always_inline]] inline void leave_to(Depth depth) {
  if (depth != kNotEntered && thread_log != nullptr) thread_log->leave_to(depth);
}

}  // namespace parallax::recorder
