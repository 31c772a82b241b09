// The tracks that run beside a thread's calls: plain tables whose first column is a time.
#pragma once

#include <array>
#include <vector>

#include "format/columns.h"
#include "format/frame.h"

namespace parallax {

/// Another tool's state, exactly as that tool wrote it. States may overlap or leave gaps.
struct StateRow {
  static constexpr format::FrameType kType = format::FrameType::states;
  Nanos time = 0;
  Nanos duration = 0;
  std::int64_t state = 0;
  bool operator==(const StateRow&) const = default;
};

/// A counter reading or any other typed event. A counter's value is the amount since the thread's
/// previous reading of that counter.
struct ValueRow {
  static constexpr format::FrameType kType = format::FrameType::values;
  Nanos time = 0;
  std::uint64_t type = 0;  ///< an EventType's id
  std::uint64_t value = 0;
  bool operator==(const ValueRow&) const = default;
};

/// No counter gets this far between two readings. Faulty tracers write more.
constexpr std::uint64_t kMaxReading = std::uint64_t{1} << 60;

/// A message that another tool has already matched, kept on its sender's thread. `time` is the
/// physical send; the other three times are offsets from it.
struct MessageRow {
  static constexpr format::FrameType kType = format::FrameType::messages;
  Nanos time = 0;
  Nanos logical_send = 0;
  Nanos logical_receive = 0;
  Nanos physical_receive = 0;
  std::int64_t receiver_rank = 0;
  std::int64_t receiver_thread = 0;
  std::int64_t tag = 0;
  std::uint64_t bytes = 0;
  bool operator==(const MessageRow&) const = default;
};

namespace format {

template <class Row>
using RowWords = std::array<std::int64_t, sizeof(Row) / 8>;

/// `rows` is not empty, and its times lie between 0 and kMaxTime, in any order.
template <class Row>
Frame encode_table(const std::vector<Row>& rows, std::uint32_t thread, ColumnWriter& columns) {
  const auto [first, last] = std::ranges::minmax_element(rows, {}, &Row::time);
  columns.add(rows.size(), Texture::repetitive, [&, start = first->time](std::size_t row) {
    return zigzag(rows[row].time - (row == 0 ? start : rows[row - 1].time));
  });
  for (std::size_t column = 1; column < RowWords<Row>().size(); ++column) {
    columns.add(rows.size(), Texture::repetitive, [&](std::size_t row) {
      return zigzag(std::bit_cast<RowWords<Row>>(rows[row])[column]);
    });
  }
  return {{.type = Row::kType,
           .thread = thread,
           .rows = static_cast<std::uint32_t>(rows.size()),
           .begin = first->time,
           .end = last->time},
          columns.finish()};
}

template <class Row>
void decode_table(const Frame& frame, ColumnReader& columns, std::vector<Row>& rows) {
  columns.open(frame.payload);
  std::vector<std::uint64_t> bits;
  for (std::size_t column = 0; column < RowWords<Row>().size(); ++column) {
    columns.next(bits);
    if (bits.size() != frame.header.rows) throw DamagedData("columns differ in length");
    rows.resize(bits.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::int64_t word = unzigzag(bits[row]);
      __builtin_memcpy(reinterpret_cast<char*>(&rows[row]) + 8 * column, &word, sizeof word);
    }
  }
  Nanos time = frame.header.begin;
  for (Row& row : rows) {
    if (row.time < frame.header.begin - time || row.time > frame.header.end - time) {
      throw DamagedData("rows lie outside their chunk");
    }
    row.time = time += row.time;
  }
}

}  // namespace format
}  // namespace parallax
