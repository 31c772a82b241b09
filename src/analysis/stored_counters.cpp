#include "analysis/stored_counters.h"

#include "store/chunk_reader.h"

namespace parallax {

std::optional<std::uint64_t> count_stored(const Run& run, const EventType& counter) {
  if (!run.complete || !run.unrecorded.useful_time.empty()) return std::nullopt;
  ChunkReader reader(run);
  ProfileChunk chunk;
  std::uint64_t sum = 0;
  for (const Thread& thread : run.threads) {
    if (!thread.is_cpu) continue;
    const bool found = std::ranges::any_of(thread.profiles, [&](const ChunkRef& ref) {
      reader.read(thread, ref, chunk);
      return chunk.metric == counter.name && !chunk.sampled;
    });
    if (!found) return std::nullopt;
    for (const PathRow& row : chunk.functions.empty() ? chunk.paths : chunk.functions) {
      if (run.regions[row.region].activity != Activity::compute) continue;
      if (__builtin_add_overflow(sum, row.self, &sum)) return std::nullopt;
    }
  }
  return sum;
}

}  // namespace parallax
