// Makes a recording independent of the machine that it ran on.
#pragma once

#include "format/records.h"
#include "store/file.h"

namespace parallax::store {

struct SealResult {
  std::size_t sites = 0;
  std::size_t sites_with_lines = 0;
  std::vector<std::string> unavailable;  ///< binaries that are missing or have changed
};

/// Embeds the symbols, and shrinks and checksums the buffers of killed threads. It is safe to
/// repeat, and on a job that is still running.
SealResult seal(const Path& run);

/// Replaces the description in the folder `run`, keeping its symbols.
void update_manifest(const Path& run, const format::RecordingRecord& recording);

}  // namespace parallax::store
