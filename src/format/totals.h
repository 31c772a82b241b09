// Reduces chunks to totals. The recorder and the analysis share it, so their figures agree.
#pragma once

#include <vector>

#include "format/call_chunk.h"
#include "format/records.h"

namespace parallax::format {

/// How often an op ran, and for how long with nothing nested inside.
struct OpUse {
  std::uint64_t count = 0;
  Nanos time = 0;
};

/// The share of folded polls, spread evenly over `span`, that lies in `window`.
OpUse clip(const CallChunk::Polls& polls, Span span, Span window);

/// Fills `uses`, one per op, from the rows that touch `window`, clipped to it.
void count_uses(const CallChunk& chunk, Span window, std::vector<OpUse>& uses);

/// The bytes that a part moves in or out of its rank.
constexpr std::uint64_t bytes_moved(const Part& part) {
  return part.kind == PartKind::probe ? 0 : part.bytes;
}

/// Calls `add(Total)` for everything that the counted ops contribute.
template <class Add>
void for_each_total(const CallChunk& chunk, const std::vector<OpUse>& uses, const Add& add) {
  for (std::size_t index = 0; index < chunk.ops.size(); ++index) {
    const Op& op = chunk.ops[index];
    const auto [count, time] = uses[index];
    if (count == 0 && time == 0) continue;
    const TotalKind kind = op.form == Form::polls ? TotalKind::failed_polls : TotalKind::calls;
    if (op.form != Form::leave) {
      add(Total{kind, op.region, op.site, 0, count, static_cast<std::uint64_t>(time)});
    }
    std::uint64_t moved = 0;
    for (const Part& part : chunk.parts_of(op)) {
      moved += bytes_moved(part);
      if (part.kind != PartKind::send) continue;
      const auto width = static_cast<std::uint32_t>(std::bit_width(part.bytes));
      const auto peer = static_cast<std::uint32_t>(part.peer);
      add(Total{TotalKind::sent_to, peer, 0, 0, count, count * part.bytes});
      add(Total{TotalKind::sent_size, width, 0, 0, count, count * part.bytes});
    }
    if (moved != 0) add(Total{TotalKind::site_bytes, op.region, op.site, 0, count, count * moved});
  }
}

}  // namespace parallax::format
