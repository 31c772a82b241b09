#include "format/skipped.h"

#include <utility>

namespace parallax::format {

void SkippedCounts::add(Part channel, std::uint64_t count) {
  constexpr std::size_t kMaxChannels = 1 << 15;
  const std::uint64_t key =
      mix(mix(mix(channel.comm, channel.peer), channel.tag), static_cast<int>(channel.kind));
  if (positions_.size() == kMaxChannels && !positions_.contains(key)) {
    record_->complete = false;
    return;
  }
  const auto [position, is_new] = positions_.try_emplace(key, record_->counts.size());
  channel.bytes = 0;
  if (is_new) record_->counts.push_back(channel);
  record_->counts[position->second].bytes += count;
}

void SkippedCounts::add(const CallChunk& chunk, const std::vector<OpUse>& uses) {
  if (!record_) record_.emplace();
  record_->until = chunk.span.end;
  for (std::size_t index = 0; index < chunk.ops.size(); ++index) {
    for (const Part& part : chunk.parts_of(chunk.ops[index])) {
      const bool is_message = part.kind == PartKind::send || part.kind == PartKind::receive;
      if (!is_message && part.kind != PartKind::collective) continue;
      add({.kind = part.kind,
           .peer = is_message ? part.peer : kNoRank,
           .tag = part.tag,
           .comm = part.comm},
          uses[index].count);
    }
  }
}

void SkippedCounts::add(const SkippedRecord& counted) {
  if (!record_) record_.emplace();
  record_->complete &= counted.complete;
  for (const Part& channel : counted.counts) add(channel, channel.bytes);
}

std::optional<SkippedRecord> SkippedCounts::take(std::uint32_t thread) {
  if (record_) record_->thread = thread;
  positions_.clear();
  return std::exchange(record_, std::nullopt);
}

}  // namespace parallax::format
