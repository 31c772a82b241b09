// One thread's hardware counters as running totals, so that the amount in any stretch of time is
// a difference. A reading is spread evenly over the time since the one before it; a second reading
// at the same instant covers no time, and so counts nowhere.
#pragma once

#include <array>

#include "store/chunk_reader.h"

namespace parallax {

enum class Counter : std::uint8_t { instructions, cycles, l2_misses };
constexpr std::size_t kCounterCount = 3;

struct CounterAmounts {
  struct Amount {
    std::uint64_t count = 0;
    Nanos measured = 0;  ///< for how much of the time the counter was running
  };
  std::array<Amount, kCounterCount> amounts{};

  const Amount& operator[](Counter counter) const {
    return amounts[static_cast<std::size_t>(counter)];
  }
  CounterAmounts& operator+=(const CounterAmounts& other);
  /// The count, unless the counter missed a notable part of `time`, the time that was added up.
  std::optional<std::uint64_t> over(Nanos time, Counter counter) const;
};

/// Whether the run has readings of any Counter.
bool has_counters(const Run& run);

class CounterLine {
 public:
  /// `reader` may be used for other things between calls.
  CounterLine(const Run& run, const Thread& thread, ChunkReader& reader);

  /// Each span starts at or after the end of the one before. Memory stays within a few chunks.
  CounterAmounts during(Span span);

 private:
  struct Reading {
    Span span;
    std::uint64_t count = 0;
  };
  struct Track {
    std::optional<std::uint64_t> type;
    std::vector<Reading> readings;  ///< those from `next` on have not been passed
    std::size_t next = 0;
    Nanos last_read = 0;  ///< kNever if the next reading cannot be used
    CounterAmounts::Amount passed;
  };

  CounterAmounts::Amount total_at(Track& track, Nanos time);
  bool load_for(Track& track);
  void add(Track& track, const ValueRow& row);

  const Thread& thread_;
  ChunkReader& reader_;
  std::array<Track, kCounterCount> tracks_;
  std::size_t next_chunk_ = 0;
  std::vector<ValueRow> rows_;
  Nanos instant_ = 0;           ///< of the latest reading of any of the counters
  Nanos previous_instant_ = 0;  ///< and of the ones before that
};

}  // namespace parallax
