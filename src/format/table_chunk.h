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

}  // namespace parallax
