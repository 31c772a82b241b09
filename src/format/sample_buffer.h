// A thread's newest samples and counter readings, in a form that a signal handler can add to. It
// follows the LiveBuffer in the thread's mapped file. A count rises only once its entry is whole.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include "format/records.h"
#include "format/sample_chunk.h"
#include "format/table_chunk.h"

namespace parallax::format {

/// The regions that a full disk has kept out of the process's file. Without them a reader could use
/// none of the totals and rows in the mapped buffers.
struct UnwrittenRegions {
  std::atomic<std::uint32_t> count;
  std::uint32_t size;
  std::array<char, (16 << 10) - 8> bytes;  ///< `count` payloads, one after another

  /// For one thread at a time. Drops the record if there is no room.
  void add(const RegionsRecord& record);
};

struct SampleBuffer {
  static constexpr std::uint32_t kMaxCounters = 8;
  static constexpr std::uint32_t kMaxModules = 256;
  static constexpr std::uint32_t kMaxText = 48 << 10;
  static constexpr std::uint32_t kMaxFrames = 16384;
  static constexpr std::uint32_t kMaxSamples = 8192;
  static constexpr std::uint32_t kMaxValues = 16384;

  struct Module {
    std::uint32_t text;  ///< where its path starts in `text`; the build id follows
    std::uint16_t path_length;
    std::uint16_t build_id_length;
    std::uint64_t size;
    std::uint64_t modified_ns;
  };
  struct Frame {
    std::uint64_t address;  ///< without the load bias
    std::uint32_t module;   ///< from 1; 0 if unknown
    std::uint32_t caller;   ///< an earlier frame, from 1
    bool operator==(const Frame&) const = default;
  };
  struct Table {
    std::atomic<std::uint32_t> frame_count;
    std::atomic<std::uint32_t> sample_count;
    std::array<Frame, kMaxFrames> frames;
    std::array<SampleChunk::Sample, kMaxSamples> samples;
    std::array<std::array<std::uint64_t, kMaxSamples>, kMaxCounters> amounts;
  };

  std::atomic<std::uint32_t> module_count;
  std::atomic<std::uint32_t> value_count;
  /// The event type of each column of `amounts`; 0 for one that is unused or incomplete.
  std::array<std::uint64_t, kMaxCounters> counters;
  std::array<Module, kMaxModules> modules;
  std::array<char, kMaxText> text;
  UnwrittenRegions regions;  ///< only in the buffer of a process's first thread
  std::array<ValueRow, kMaxValues> values;
  Table timed;
  Table summed;
};

static_assert(offsetof(SampleBuffer, timed) == 464'968 && sizeof(SampleBuffer::Table) == 1'048'584);

/// Samples whose sites and modules are numbered from 1, by their places here.
struct LooseSamples {
  std::vector<Module> modules;
  std::vector<SiteDefinition> sites;
  SampleChunk chunk;
};

/// `table` is one of the buffer's. The chunk may be empty. Throws DamagedData.
LooseSamples to_samples(const SampleBuffer& buffer, const SampleBuffer::Table& table);

std::vector<ValueRow> to_values(const SampleBuffer& buffer);

/// The buffer's content for a leftover file. The regions come first, and each chunk of samples
/// follows modules and sites of its own. Throws DamagedData.
std::vector<Frame> to_frames(const SampleBuffer& buffer, std::uint32_t thread,
                             ColumnWriter& columns);

}  // namespace parallax::format
