#include "format/nesting.h"

namespace parallax {

bool has_nesting(const CallChunk& chunk) {
  return !chunk.open.empty() || std::ranges::count(chunk.ops, Form::enter, &Op::form) != 0;
}

std::vector<CallChunk::OpenRegion> reaching_into(const CallChunk& chunk, Span window) {
  if (window.begin <= chunk.span.begin || window.begin > chunk.span.end) return {};
  return open_before(chunk, window.begin);
}

std::vector<CallChunk::OpenRegion> open_before(const CallChunk& chunk, Nanos time) {
  std::vector<CallChunk::OpenRegion> open = chunk.open;
  if (!has_nesting(chunk)) return open;
  for (std::size_t row = 0; row < chunk.rows() && chunk.begin[row] < time; ++row) {
    const Op& op = chunk.ops[chunk.op[row]];
    if (op.form == Form::enter) open.push_back({op.region, op.site});
    if (op.form == Form::leave && !open.empty()) open.pop_back();
  }
  return open;
}

void sum_chunk(const CallChunk& chunk, Span window, std::vector<format::OpUse>& uses,
               const std::function<void(const format::Total&)>& add) {
  using format::OpUse;
  format::count_uses(chunk, window, uses);
  if (has_nesting(chunk)) {
    const auto add_open = [&](CallChunk::OpenRegion open, std::uint64_t count, Nanos time) {
      add({format::TotalKind::calls, open.region, open.site, 0, count,
           static_cast<std::uint64_t>(time)});
    };
    for (const CallChunk::OpenRegion open : reaching_into(chunk, window)) add_open(open, 1, 0);
    std::vector<OpUse> inherited(chunk.open.size() + 1);  // the first is "no region"
    std::vector<OpUse*> stack;
    stack.reserve(inherited.size());
    for (OpUse& use : inherited) stack.push_back(&use);
    walk_regions(
        chunk, window, std::move(stack), [&](OpUse*, std::uint32_t op, bool) { return &uses[op]; },
        [](OpUse*, std::uint32_t, OpUse) {}, [](OpUse* open, Nanos time) { open->time += time; });
    for (std::size_t depth = 0; depth < chunk.open.size(); ++depth) {
      if (inherited[depth + 1].time != 0) add_open(chunk.open[depth], 0, inherited[depth + 1].time);
    }
  }
  format::for_each_total(chunk, uses, add);
}

}  // namespace parallax
