// What is kept of the chunks that have left a thread's buffer, in constant space.
#pragma once

#include <tsl/robin_map.h>

#include "format/live.h"
#include "format/totals.h"

namespace parallax::recorder {

class RunningTotals {
 public:
  /// Sets the totals of `next` to those of `previous` plus the counted ops of `chunk`.
  void add(const CallChunk& chunk, const std::vector<format::OpUse>& uses,
           const format::Checkpoint& previous, format::Checkpoint& next);

 private:
  tsl::robin_map<std::uint64_t, std::uint32_t> positions_;
};

/// Counts the messages and collectives before --start.
class SkippedCounts {
 public:
  void add(const CallChunk& chunk, const std::vector<format::OpUse>& uses);
  /// Nothing if there is nothing new.
  std::optional<format::SkippedRecord> take(std::uint32_t thread);

 private:
  tsl::robin_map<std::uint64_t, std::size_t> positions_;
  std::optional<format::SkippedRecord> record_;
};

}  // namespace parallax::recorder
