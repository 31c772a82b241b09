#include "format/totals.h"

#include <cmath>

namespace parallax::format {

OpUse clip(const CallChunk::Polls& polls, Span span, Span window) {
  if (window.contains(span)) return {polls.count, polls.inside};
  if (window.overlap(span) == 0) return {};
  const double share =
      static_cast<double>(window.overlap(span)) / static_cast<double>(span.length());
  return {static_cast<std::uint64_t>(std::llround(share * static_cast<double>(polls.count))),
          std::llround(share * static_cast<double>(polls.inside))};
}

void count_uses(const CallChunk& chunk, Span window, std::vector<OpUse>& uses) {
  uses.assign(chunk.ops.size(), {});
  const auto first = static_cast<std::size_t>(std::ranges::lower_bound(chunk.end, window.begin) -
                                              chunk.end.begin());
  const auto last = static_cast<std::size_t>(std::ranges::upper_bound(chunk.begin, window.end) -
                                             chunk.begin.begin());
  if (first >= last) return;
  OpUse* __restrict use = uses.data();
  for (std::size_t row = first; row < last; ++row) {
    use[chunk.op[row]].count += 1;
    use[chunk.op[row]].time += chunk.end[row] - chunk.begin[row];
  }
  // Rows do not overlap, so only the two outermost can stick out of the window.
  use[chunk.op[first]].time -= std::max<Nanos>(0, window.begin - chunk.begin[first]);
  use[chunk.op[last - 1]].time -= std::max<Nanos>(0, chunk.end[last - 1] - window.end);

  for (const CallChunk::Polls& polls : chunk.polls) {
    if (polls.row < first || polls.row >= last) continue;
    const Span span{chunk.begin[polls.row], chunk.end[polls.row]};
    const OpUse folded = clip(polls, span, window);
    use[chunk.op[polls.row]].count += folded.count - 1;
    use[chunk.op[polls.row]].time += folded.time - window.overlap(span);
  }
}

}  // namespace parallax::format
