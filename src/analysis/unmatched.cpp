#include "analysis/unmatched.h"

#include <tsl/robin_map.h>

#include <mutex>

#include "format/totals.h"
#include "store/chunk_reader.h"
#include "store/parallel.h"

namespace parallax {
namespace {

/// A hash of sender, receiver, communicator and tag, and the sends minus the receives there.
using Balance = std::pair<std::uint64_t, std::int64_t>;

void add_balances(const CallChunk& chunk, Rank rank, std::vector<Balance>& balances) {
  std::vector<format::OpUse> uses;
  format::count_uses(chunk, chunk.span, uses);
  for (std::size_t index = 0; index < chunk.ops.size(); ++index) {
    for (const Part& part : chunk.parts_of(chunk.ops[index])) {
      const bool sends = part.kind == PartKind::send;
      const bool receives = part.kind == PartKind::receive || part.kind == PartKind::released;
      if (part.peer < 0 || (!sends && !receives)) continue;
      const std::uint64_t ends = sends ? mix(rank, part.peer) : mix(part.peer, rank);
      const auto count = static_cast<std::int64_t>(uses[index].count);
      balances.emplace_back(mix(mix(ends, part.comm), part.tag), sends ? count : -count);
    }
  }
}

/// Calls `visit`, one call at a time, with the balances of every chunk.
void for_each_balance(const Run& run, const std::function<void(std::span<const Balance>)>& visit) {
  std::mutex mutex;
  parallel_for(run.threads.size(), [&](std::size_t index) {
    const Thread& thread = run.threads[index];
    ChunkReader reader(run);
    CallChunk chunk;
    std::vector<Balance> balances;
    for (const ChunkRef& ref : thread.calls) {
      reader.read(thread, ref, chunk);
      balances.clear();
      add_balances(chunk, thread.rank, balances);
      const std::lock_guard lock(mutex);
      visit(balances);
    }
  });
}

}  // namespace

std::optional<std::uint64_t> count_unmatched(const Run& run) {
  if (run.unrecorded.partners || !std::ranges::all_of(run.processes, &Process::recorded) ||
      !std::ranges::all_of(run.threads, [](const Thread& t) { return t.holes.empty(); })) {
    return std::nullopt;
  }
  // A program may use a new tag for every message. So first sum hashes into a fixed number of
  // buckets, and then count channel by channel only in the buckets that do not cancel out.
  constexpr int kBucketBits = 16;
  std::vector<std::uint64_t> buckets(1 << kBucketBits);
  const auto bucket = [&](std::uint64_t channel) -> std::uint64_t& {
    return buckets[channel >> (64 - kBucketBits)];
  };
  for_each_balance(run, [&](std::span<const Balance> balances) {
    for (const auto& [channel, count] : balances) bucket(channel) += (channel | 1) * count;
  });
  if (std::ranges::all_of(buckets, [](std::uint64_t sum) { return sum == 0; })) return 0;

  tsl::robin_map<std::uint64_t, std::int64_t> channels;
  for_each_balance(run, [&](std::span<const Balance> balances) {
    for (const auto& [channel, count] : balances) {
      if (bucket(channel) != 0 && (channels[channel] += count) == 0) channels.erase(channel);
    }
  });
  std::uint64_t unmatched = 0;
  for (const auto& [channel, count] : channels) unmatched += std::abs(count);
  return unmatched;
}

}  // namespace parallax
