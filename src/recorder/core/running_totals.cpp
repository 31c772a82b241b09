#include "recorder/core/running_totals.h"

#include <utility>

#include "format/mpi_functions.h"

namespace parallax::recorder {
namespace {

using format::Checkpoint;
using format::Total;
using format::TotalKind;

/// Past this many totals, new sites and peers are lumped together as unknown. The rest of the
/// table is enough for that: three kinds for each region, 65 sizes and one peer.
constexpr std::uint32_t kDetailedTotals = Checkpoint::kMaxTotals - 3 * (kMpiFunctionCount + 1) - 66;

std::uint64_t key_of(const Total& total) {
  return mix(static_cast<std::uint64_t>(total.kind), std::uint64_t{total.key} << 32 | total.subkey);
}

}  // namespace

void RunningTotals::add(const CallChunk& chunk, const std::vector<format::OpUse>& uses,
                        const Checkpoint& previous, Checkpoint& next) {
  next.total_count = previous.total_count;
  std::copy_n(previous.totals.begin(), previous.total_count, next.totals.begin());
  format::for_each_total(chunk, uses, [&](Total total) {
    if (next.total_count >= kDetailedTotals && !positions_.contains(key_of(total))) {
      total.subkey = kUnknownSite;
      if (total.kind == TotalKind::sent_to) total.key = static_cast<std::uint32_t>(kNoRank);
    }
    const auto [position, is_new] = positions_.try_emplace(key_of(total), next.total_count);
    if (is_new) next.totals[next.total_count++] = {total.kind, total.key, total.subkey};
    next.totals[position->second].count += total.count;
    next.totals[position->second].amount += total.amount;
  });
}

void SkippedCounts::add(const CallChunk& chunk, const std::vector<format::OpUse>& uses) {
  constexpr std::size_t kMaxChannels = 1 << 15;
  if (!record_) record_.emplace();
  for (std::size_t index = 0; index < chunk.ops.size(); ++index) {
    for (const Part& part : chunk.parts_of(chunk.ops[index])) {
      const bool is_message = part.kind == PartKind::send || part.kind == PartKind::receive;
      if (!is_message && part.kind != PartKind::collective) continue;
      const Part channel{.kind = part.kind,
                         .peer = is_message ? part.peer : kNoRank,
                         .tag = part.tag,
                         .comm = part.comm};
      const std::uint64_t key =
          mix(mix(mix(channel.comm, channel.peer), channel.tag), static_cast<int>(channel.kind));
      if (positions_.size() == kMaxChannels && !positions_.contains(key)) {
        record_->complete = false;
        continue;
      }
      const auto [position, is_new] = positions_.try_emplace(key, record_->counts.size());
      if (is_new) record_->counts.push_back(channel);
      record_->counts[position->second].bytes += uses[index].count;
    }
  }
}

std::optional<format::SkippedRecord> SkippedCounts::take(std::uint32_t thread) {
  if (record_) record_->thread = thread;
  positions_ = {};
  return std::exchange(record_, std::nullopt);
}

}  // namespace parallax::recorder
