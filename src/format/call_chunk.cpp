#include "format/call_chunk.h"

namespace parallax::format {
namespace {

/// Names each column of the dictionary once, for writing and for reading.
template <class Chunk, class Visitor>
void visit_dictionary(Chunk& chunk, Visitor column) {
  column(chunk.open, &CallChunk::OpenRegion::region, &CallChunk::OpenRegion::site);
  column(chunk.ops, &Op::region, &Op::site, &Op::form, &Op::part_count);
  column(chunk.parts, &Part::kind, &Part::detail, &Part::request, &Part::peer, &Part::tag,
         &Part::comm, &Part::bytes);
  column(chunk.polls, &CallChunk::Polls::count, &CallChunk::Polls::inside);
}

template <class Field>
std::uint64_t to_bits(Field field) {
  if constexpr (std::is_same_v<Field, std::int32_t>) return zigzag(field);
  return static_cast<std::uint64_t>(field);
}

template <class Field>
void from_bits(std::uint64_t bits, Field& field) {
  if constexpr (std::is_same_v<Field, std::int32_t>) {
    field = static_cast<Field>(unzigzag(bits));
  } else {
    field = static_cast<Field>(bits);
  }
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw DamagedData(otherwise);
}

void link_parts(CallChunk& chunk) {
  std::uint64_t next = 0;
  for (Op& op : chunk.ops) {
    require(op.form <= Form::leave, "a row has an unknown form");
    op.first_part = static_cast<std::uint32_t>(next);
    next += op.part_count;
  }
  require(next == chunk.parts.size(), "the parts of a chunk do not add up");
  for (const Part& part : chunk.parts) {
    require(static_cast<std::size_t>(part.kind) < kPartKindCount, "a part has an unknown kind");
  }
}

/// Turns gaps and durations into times.
void accumulate_times(CallChunk& chunk) {
  auto time = static_cast<std::uint64_t>(chunk.span.begin);
  std::uint64_t used_bits = 0;
  Nanos* __restrict begin = chunk.begin.data();
  Nanos* __restrict end = chunk.end.data();
  for (std::size_t row = 0, rows = chunk.rows(); row < rows; ++row) {
    used_bits |= static_cast<std::uint64_t>(begin[row] | end[row]);
    begin[row] = static_cast<Nanos>(time += static_cast<std::uint64_t>(begin[row]));
    end[row] = static_cast<Nanos>(time += static_cast<std::uint64_t>(end[row]));
    used_bits |= time;
  }
  require(used_bits < kMaxTime && static_cast<Nanos>(time) <= chunk.span.end,
          "rows lie outside their chunk");
}

void link_polls(CallChunk& chunk) {
  if (chunk.polls.empty() && std::ranges::count(chunk.ops, Form::polls, &Op::form) == 0) return;
  std::size_t next = 0;
  for (std::uint32_t row = 0; row < chunk.rows(); ++row) {
    if (chunk.ops[chunk.op[row]].form != Form::polls) continue;
    require(next < chunk.polls.size(), "folded polls lack their counts");
    CallChunk::Polls& polls = chunk.polls[next++];
    require(polls.inside >= 0 && polls.inside <= chunk.end[row] - chunk.begin[row],
            "folded polls outlast their row");
    polls.row = row;
  }
  require(next == chunk.polls.size(), "counts of polls lack their rows");
}

}  // namespace

Frame encode_calls(const CallChunk& chunk, std::uint32_t thread, ColumnWriter& columns) {
  visit_dictionary(chunk, [&](const auto& items, auto... fields) {
    (columns.add(items.size(), Texture::repetitive,
                 [&, field = fields](std::size_t index) { return to_bits(items[index].*field); }),
     ...);
  });
  const std::size_t rows = chunk.rows();
  const std::uint32_t* op = chunk.op.data();
  const Nanos* begin = chunk.begin.data();
  const Nanos* end = chunk.end.data();
  columns.add(rows, Texture::repetitive, [=](std::size_t row) { return op[row]; });
  columns.add(rows, Texture::noisy, [=, start = chunk.span.begin](std::size_t row) {
    return begin[row] - (row == 0 ? start : end[row - 1]);
  });
  columns.add(rows, Texture::noisy, [=](std::size_t row) { return end[row] - begin[row]; });
  return {{.type = FrameType::calls,
           .thread = thread,
           .rows = static_cast<std::uint32_t>(rows),
           .begin = chunk.span.begin,
           .end = chunk.span.end},
          columns.finish()};
}

void decode_calls(const Frame& frame, ColumnReader& columns, CallChunk& chunk) {
  columns.open(frame.payload);
  std::vector<std::uint64_t> bits;
  visit_dictionary(chunk, [&](auto& items, auto... fields) {
    bool first = true;
    const auto read = [&](auto field) {
      columns.next(bits);
      if (first) items.resize(bits.size());
      first = false;
      require(bits.size() == items.size(), "columns differ in length");
      for (std::size_t index = 0; index < bits.size(); ++index) {
        from_bits(bits[index], items[index].*field);
      }
    };
    (read(fields), ...);
  });
  columns.next(chunk.op);
  columns.next(chunk.begin);
  columns.next(chunk.end);
  const std::size_t rows = frame.header.rows;
  require(chunk.rows() == rows && chunk.begin.size() == rows && chunk.end.size() == rows,
          "columns differ in length");
  std::uint32_t highest_op = 0;
  for (const std::uint32_t op : chunk.op) highest_op = std::max(highest_op, op);
  require(rows == 0 || highest_op < chunk.ops.size(), "a row has no op");

  chunk.span = {frame.header.begin, frame.header.end};
  link_parts(chunk);
  accumulate_times(chunk);
  link_polls(chunk);
}

}  // namespace parallax::format
