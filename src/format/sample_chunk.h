// Where one thread was found running, at intervals of its processor time.
#pragma once

#include <vector>

#include "format/columns.h"
#include "format/frame.h"
#include "format/op.h"

namespace parallax {

struct SampleChunk {
  /// One frame of a call stack. Its site is a return address; for the innermost frame, the
  /// interrupted address plus 1. A stack whose start was not reached hangs below kUnknownSite.
  struct Frame {
    static constexpr std::uint32_t kTop = 0;
    std::uint32_t caller = kTop;  ///< an earlier frame, counted from 1
    SiteId site = kUnknownSite;
    bool operator==(const Frame&) const = default;
  };
  struct Sample {
    Nanos time = 0;
    std::uint32_t frame = 0;  ///< the innermost, counted from 1
    std::uint32_t count = 1;  ///< more in a chunk that is `summed`
    Nanos weight = 0;         ///< the processor time that it stands for
    Activity activity = Activity::compute;
    bool operator==(const Sample&) const = default;
  };
  /// What a counter gained in the time that each sample stands for.
  struct Counter {
    std::uint64_t type = 0;  ///< an EventType's id
    std::vector<std::uint64_t> amounts;
    bool operator==(const Counter&) const = default;
  };

  /// The samples were added up by stack and activity. Each time is then that of the latest one.
  bool summed = false;
  std::vector<Frame> frames;
  std::vector<Sample> samples;  ///< in time order; not empty
  std::vector<Counter> counters;

  bool operator==(const SampleChunk&) const = default;
};

namespace format {

Frame encode_samples(const SampleChunk& chunk, std::uint32_t thread, ColumnWriter& columns);

/// Checks every index and time, so that users of `chunk` need not. Throws DamagedData.
void decode_samples(const Frame& frame, ColumnReader& columns, SampleChunk& chunk);

}  // namespace format
}  // namespace parallax
