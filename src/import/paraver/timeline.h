// The second pass: puts one thread's states, events and communications together as rows.
#pragma once

#include <functional>

#include "import/paraver/collectives.h"

namespace parallax::import::paraver {

/// All that the first pass has found.
struct Trace {
  const Header& header;
  const Names& names;
  const EventTable& table;
  const Records& records;
  const CollectiveIndex& collectives;
  Oddities& oddities;
  bool has_states = true;
};

/// Writes all tracks of `thread`, which lives for `life`, and ends `out`. Calls `show` now and then
/// with the time that it has reached.
void write_timeline(const Trace& trace, std::uint32_t thread, Span life, RunWriter& writer,
                    ThreadWriter& out, const std::function<void(Nanos)>& show);

}  // namespace parallax::import::paraver
