#include "analysis/thread_scan.h"

#include "store/parallel.h"

namespace parallax {
namespace {

/// A call's own role or, in a profile, that of the MPI call inside which it ran.
MpiRole role_of(const Run& run, const Total& total) {
  if (total.kind != TotalKind::calls) return MpiRole::other;
  const std::string& caller = run.sites[total.subkey].function;
  const bool nested = run.unrecorded.timeline && caller.starts_with("MPI_");
  return nested ? mpi_role(caller) : run.regions[total.key].role;
}

/// The thread's totals, less what MPI_Init and MPI_Finalize took outside the window.
std::vector<Total> totals_within(const Run& run, const Thread& thread, Span window) {
  const Process& process = run.processes[thread.rank];
  const auto outside = [&](const std::optional<Span>& span) {
    return static_cast<std::uint64_t>(span ? span->length() - window.overlap(*span) : 0);
  };
  std::uint64_t init_outside = outside(process.init);
  std::uint64_t finalize_outside = outside(process.finalize);
  std::vector<Total> totals = *thread.totals;
  for (Total& total : totals) {
    const MpiRole role = role_of(run, total);
    if (role != MpiRole::init && role != MpiRole::finalize) continue;
    std::uint64_t& excess = role == MpiRole::init ? init_outside : finalize_outside;
    const std::uint64_t cut = std::min(excess, total.amount);
    total.amount -= cut;
    excess -= cut;
  }
  return totals;
}

}  // namespace

ThreadCover cover_of(const Run& run, const Thread& thread, const Window& window) {
  ThreadCover cover;
  for (const Span hole : thread.holes) cover.unknown += window.span.overlap(hole);
  if ((cover.unknown != 0 || run.unrecorded.timeline) && thread.totals && window.holds_all_calls &&
      thread.fate >= Fate::last_seen) {
    cover = {0, false, totals_within(run, thread, window.span)};
  }
  if (run.unrecorded.ranks) cover.unknown = window.span.overlap(thread.life);
  if (thread.unfinished && (thread.fate == Fate::last_seen || thread.fate == Fate::saved)) {
    const UnfinishedCall& call = *thread.unfinished;
    const bool ends_in_hole = !thread.holes.empty() && thread.holes.back().begin >= call.begin;
    const Nanos until = ends_in_hole ? thread.holes.back().begin : thread.life.end;
    const auto time = static_cast<std::uint64_t>(window.span.overlap({call.begin, until}));
    if (time != 0) cover.totals.push_back({TotalKind::calls, call.region, call.site, 0, 0, time});
  }
  return cover;
}

void for_each_chunk_batch(const Thread& thread, Span window,
                          const std::function<void(std::span<const ChunkRef>)>& task) {
  constexpr std::size_t kChunksPerTask = 64;
  const auto first = std::ranges::partition_point(
      thread.calls, [&](const ChunkRef& chunk) { return chunk.span.end < window.begin; });
  const auto last = std::partition_point(first, thread.calls.end(), [&](const ChunkRef& chunk) {
    return chunk.span.begin <= window.end;
  });
  const std::span<const ChunkRef> chunks(first, last);
  parallel_for((chunks.size() + kChunksPerTask - 1) / kChunksPerTask, [&](std::size_t batch) {
    const std::span<const ChunkRef> rest = chunks.subspan(batch * kChunksPerTask);
    task(rest.first(std::min(kChunksPerTask, rest.size())));
  });
}

}  // namespace parallax
