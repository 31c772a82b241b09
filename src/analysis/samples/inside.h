// What samples and counters tell of the inside of a stretch of computation.
#pragma once

#include "analysis/counters.h"
#include "analysis/samples/stacks.h"

namespace parallax {

/// Where a sample fell.
struct SampleSpot {
  CodeId line = kNoCode;     ///< the one that is charged with it
  CodeId library = kNoCode;  ///< the function that this line was calling, if any
  CodeId anchor = kNoCode;   ///< that line or, for a helper, the line into which it was inlined
  CodeId caller = kNoCode;   ///< the line that called the anchor's function
  auto operator<=>(const SampleSpot&) const = default;
};

struct Inside {
  Nanos time = 0;
  CounterAmounts counters;
  std::uint64_t samples = 0;
  Nanos sampled = 0;  ///< the time that those stand for
  std::map<SampleSpot, Nanos> spots;

  Inside& operator+=(const Inside& other);
  CounterTotals totals() const { return CounterTotals::of(counters, time); }
};

/// Whether the run has anything that could fill an Inside.
bool can_look_inside(const Run& run);

class InsideReader {
 public:
  InsideReader(const Run& run, const CodeTable& code, const Thread& thread, ChunkReader& reader);

  /// Each span starts at or after the end of the one before. Only computing samples count.
  void add(Span span, Inside& inside);
  /// The same without the time and the counters.
  void add_samples(Span span, Inside& inside);
  bool has_sample_before(Nanos time);

 private:
  void add(const SampleChunk::Sample& sample, Inside& inside);

  const CodeTable& code_;
  const Thread& thread_;
  ChunkReader& reader_;
  CounterLine hardware_, kernel_;
  Stacks stacks_;
  SampleChunk chunk_;
  std::size_t next_chunk_ = 0;
  std::size_t row_ = 0;
};

}  // namespace parallax
