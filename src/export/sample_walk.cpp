#include "export/sample_walk.h"

#include "store/libraries.h"

namespace parallax::exporting {

void for_each_sample_chunk(const Selection& selection, const Thread& thread, ChunkReader& reader,
                           const std::function<void(const SampleChunk&)>& visit) {
  const Span window = selection.window();
  SampleChunk chunk;
  for (const ChunkRef& ref : thread.samples) {
    if (!ref.span.touches(window)) continue;
    reader.read(thread, ref, chunk);
    if (chunk.summed && !selection.has_all_time()) continue;
    const auto begin = chunk.samples.begin();
    const auto time = &SampleChunk::Sample::time;
    const auto first = std::ranges::lower_bound(chunk.samples, window.begin, {}, time) - begin;
    const auto last = std::ranges::upper_bound(chunk.samples, window.end, {}, time) - begin;
    const auto cut = [&](auto& rows) {
      rows.erase(rows.begin() + last, rows.end());
      rows.erase(rows.begin(), rows.begin() + first);
    };
    cut(chunk.samples);
    for (SampleChunk::Counter& counter : chunk.counters) cut(counter.amounts);
    if (!chunk.samples.empty()) visit(chunk);
  }
}

SourceLocation SampledFrame::location(const Run& run) const {
  const Site& place = run.sites[site];
  SourceLocation location = level == 0 ? SourceLocation(place) : place.inlined_into[level - 1];
  if (location.function.empty() && !place.module.empty()) {
    location.function = "[" + Path(place.module).filename().string() + "]";
  }
  return location;
}

void for_each_sample(
    const Selection& selection, const Thread& thread, ChunkReader& reader,
    const std::function<void(const SampleChunk::Sample&, std::span<const SampledFrame>)>& visit) {
  const Run& run = selection.run();
  std::vector<SampledFrame> frames;
  std::vector<std::optional<bool>> hidden(thread.samples.empty() ? 0 : run.sites.size());
  for_each_sample_chunk(selection, thread, reader, [&](const SampleChunk& chunk) {
    if (chunk.summed) return;
    for (const SampleChunk::Sample& sample : chunk.samples) {
      frames.clear();
      for (std::uint32_t frame = sample.frame; frame != SampleChunk::Frame::kTop;
           frame = chunk.frames[frame - 1].caller) {
        const SiteId id = chunk.frames[frame - 1].site;
        const Site& site = run.sites[id];
        if (!hidden[id])
          hidden[id] = store::kind_of_module(site.module) == store::CodeKind::recorder;
        if (id == kUnknownSite || *hidden[id]) continue;
        for (std::uint32_t level = 0; level <= site.inlined_into.size(); ++level) {
          frames.push_back({id, level});
        }
      }
      if (!frames.empty()) visit(sample, frames);
    }
  });
}

}  // namespace parallax::exporting
