// Adds samples to a table of fixed size, in a signal handler. A full table is thinned: of two light
// samples one survives, chosen by weight, and takes over the other's. So every stack keeps its
// expected time, however long the thread computes before the table can be written out.
#pragma once

#include <span>

#include "format/sample_buffer.h"

namespace parallax::recorder {

class SampleTable {
 public:
  using Buffer = format::SampleBuffer;

  /// With `sums`, samples of the same stack and activity share an entry.
  SampleTable(Buffer::Table& table, bool sums) : table_(table), sums_(sums) {}

  /// `stack` has the innermost frame first. `amounts` has as many counters at each call.
  void add(std::span<const Buffer::Frame> stack, SampleChunk::Sample sample,
           std::span<const std::uint64_t> amounts);
  /// Adds all that `other` holds.
  void add_all(const SampleTable& other, std::size_t counters);
  /// Leaves at most three quarters of the samples.
  void thin(std::size_t counters);
  void clear();

  std::uint32_t size() const { return table_.sample_count; }
  bool is_half_full() const {
    return size() >= Buffer::kMaxSamples / 2 || table_.frame_count >= Buffer::kMaxFrames / 2;
  }

 private:
  using Slot = std::uint16_t;
  Slot& slot_of(const Buffer::Frame& frame);
  Slot& slot_of(const SampleChunk::Sample& sample);
  void drop_unused_frames(std::span<SampleChunk::Sample> samples);

  Buffer::Table& table_;
  bool sums_;
  std::uint64_t random_ = 1;
  /// Hash tables of entries, counted from 1.
  std::array<Slot, 2 * std::size_t{Buffer::kMaxFrames}> frame_slots_{};
  std::array<Slot, 2 * std::size_t{Buffer::kMaxSamples}> sample_slots_{};
};

}  // namespace parallax::recorder
