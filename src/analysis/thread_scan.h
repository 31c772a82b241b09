// How the profiles read one thread within a window.
#pragma once

#include <functional>

#include "analysis/window.h"
#include "format/nesting.h"

namespace parallax {

/// What is known of a thread apart from its rows.
struct ThreadCover {
  Nanos unknown = 0;           ///< in holes of the timeline that no totals stand in for
  bool reads_timeline = true;  ///< if not, `totals` stand in for it
  std::vector<Total> totals;   ///< also holds the time of an unfinished call
};

ThreadCover cover_of(const Run& run, const Thread& thread, const Window& window);

/// Shares out the thread's chunks that touch `window` among parallel calls of `task`.
void for_each_chunk_batch(const Thread& thread, Span window,
                          const std::function<void(std::span<const ChunkRef>)>& task);

}  // namespace parallax
