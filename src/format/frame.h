// Every Parallax file is a sequence of frames: a checksummed header and a checksummed payload.
#pragma once

#include <optional>

#include "format/basics.h"

namespace parallax::format {

constexpr std::uint16_t kVersion = 1;
constexpr std::string_view kMagic = "\x89PLX";
constexpr std::uint32_t kMaxPayload = 1U << 30;

enum class FrameType : std::uint16_t {
  recording = 1,
  process = 2,
  thread = 3,
  thread_state = 4,
  regions = 5,
  module = 6,
  sites = 7,
  symbols = 8,
  event_types = 9,
  note = 10,
  skipped = 11,
  pause = 12,
  // Bulk frames: chunks of one thread's tracks.
  calls = 64,
  states = 65,
  values = 66,
  messages = 67,
  profile = 68,
  samples = 69,
};

constexpr bool is_bulk(FrameType type) {
  return type >= FrameType::calls;
}

struct FrameHeader {
  std::uint32_t magic = 0;
  std::uint16_t version = kVersion;
  FrameType type = FrameType::note;
  std::uint32_t thread = 0;  ///< chunks: the thread's number in this file
  std::uint32_t rows = 0;    ///< chunks: how many rows the payload holds
  Nanos begin = 0;           ///< chunks: the time covered
  Nanos end = 0;
  /// Bytes back to the nearest earlier frame that is not bulk, or 0. It lets a reader collect a
  /// file's definitions without walking over its chunks.
  std::uint64_t back = 0;
  std::uint64_t payload_checksum = 0;
  std::uint32_t payload_size = 0;
  std::uint32_t header_checksum = 0;
};
static_assert(sizeof(FrameHeader) == 56);

struct Frame {
  FrameHeader header;
  std::string payload;
};

/// Turns the frames of one file into bytes, keeping track of their offsets.
class FrameSequence {
 public:
  /// Appends the frame's bytes to `out`. They belong at offset `size()` of the file.
  void append(const Frame& frame, std::string& out);
  std::uint64_t size() const { return size_; }

 private:
  std::uint64_t size_ = 0;
  std::optional<std::uint64_t> last_definition_;
};

/// The header at the start of `bytes`, if its magic and checksum hold. The version is not checked.
std::optional<FrameHeader> parse_header(std::string_view bytes);

}  // namespace parallax::format
