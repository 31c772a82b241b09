// Follows the regions that a chunk's rows enter and leave.
#pragma once

#include <functional>

#include "format/totals.h"

namespace parallax {

/// Whether anything in the chunk runs inside a region.
bool has_nesting(const CallChunk& chunk);

/// The regions that began before `window` and reach into it, outermost first. Only the one chunk
/// in which the window begins gives any.
std::vector<CallChunk::OpenRegion> reaching_into(const CallChunk& chunk, Span window);

/// The regions that are open after the chunk's rows before `time`, outermost first.
std::vector<CallChunk::OpenRegion> open_before(const CallChunk& chunk, Nanos time);

/// Follows the open regions through a chunk. `stack` starts with a frame for "no region" and one
/// for each of `chunk.open`. All times are clipped to `window`.
///   enter(frame, op, counts) returns the frame of a region that opens inside `frame`;
///   call(frame, op, use) gets a row with nothing nested;
///   spend(frame, time) gets the time between rows, which belongs to the innermost open region.
template <class Frame, class Enter, class Call, class Spend>
void walk_regions(const CallChunk& chunk, Span window, std::vector<Frame> stack, Enter enter,
                  Call call, Spend spend) {
  auto polls = chunk.polls.begin();
  Nanos time = chunk.span.begin;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const Span span{chunk.begin[row], chunk.end[row]};
    spend(stack.back(), window.overlap({time, span.begin}));
    time = span.end;
    const std::uint32_t op = chunk.op[row];
    const Form form = chunk.ops[op].form;
    if (form == Form::call) {
      if (window.touches(span)) call(stack.back(), op, format::OpUse{1, window.overlap(span)});
    } else if (form == Form::enter) {
      stack.push_back(enter(stack.back(), op, window.touches(span)));
    } else if (form == Form::leave) {
      if (stack.size() > 1) stack.pop_back();
    } else {
      const format::OpUse folded = format::clip(*polls++, span, window);
      call(stack.back(), op, folded);
      spend(stack.back(), window.overlap(span) - folded.time);
    }
  }
  spend(stack.back(), window.overlap({time, chunk.span.end}));
}

/// Calls `add(Total)` for all that the chunk contributes within `window`, and fills `uses`. The
/// time between rows goes to the innermost open region.
void sum_chunk(const CallChunk& chunk, Span window, std::vector<format::OpUse>& uses,
               const std::function<void(const format::Total&)>& add);

}  // namespace parallax
