#include "analysis/timeline/sampled_steps.h"

#include "analysis/samples/stacks.h"
#include "store/chunk_reader.h"

namespace parallax::timeline {

void for_each_sampled_step(const Run& run, const CodeTable& code, const Thread& thread, Span window,
                           const SampleVisit& visit) {
  ChunkReader reader(run);
  SampleChunk chunk;
  Stacks stacks(code);
  Nanos time = thread.life.begin;
  for (const ChunkRef& ref : thread.samples) {
    if (time >= window.end) return;
    if (ref.span.end <= window.begin) {
      time = std::max(time, ref.span.end);
      continue;
    }
    reader.read(thread, ref, chunk);
    if (chunk.summed) continue;
    stacks.open(chunk);
    for (const SampleChunk::Sample& sample : chunk.samples) {
      // Timers fire a little early or late, which must not leave slits between samples.
      const bool follows = sample.time - time < sample.weight + sample.weight / 2;
      const Span span{follows ? time : sample.time - sample.weight, sample.time};
      time = std::max(time, sample.time);
      if (span.overlap(window) == 0) continue;
      const std::vector<CodeId> lines = stacks.lines_of(stacks.leaf_of(sample).stack);
      if (!lines.empty()) visit(span, lines);
    }
  }
}

}  // namespace parallax::timeline
