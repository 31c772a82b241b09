// The samples of one thread of a selection.
#pragma once

#include <functional>

#include "export/selection.h"
#include "store/chunk_reader.h"

namespace parallax::exporting {

/// The chunks that have samples in the window, with only those. Samples that were added up have no
/// times of their own, so they come only with the whole run.
void for_each_sample_chunk(const Selection& selection, const Thread& thread, ChunkReader& reader,
                           const std::function<void(const SampleChunk&)>& visit);

struct SampledFrame {
  SiteId site = kUnknownSite;
  std::uint32_t level = 0;  ///< 0 for the site itself; then its inlined calls, from 1

  /// Code without a name gets that of its module.
  SourceLocation location(const Run& run) const;
};

/// The samples that have times of their own, each with its frames, innermost first. The recorder's
/// frames are left out.
void for_each_sample(
    const Selection& selection, const Thread& thread, ChunkReader& reader,
    const std::function<void(const SampleChunk::Sample&, std::span<const SampledFrame>)>& visit);

}  // namespace parallax::exporting
