// Counts the messages and collectives of chunks that an analysis will not see.
#pragma once

#include <unordered_map>

#include "format/totals.h"

namespace parallax::format {

class SkippedCounts {
 public:
  void add(const CallChunk& chunk, const std::vector<OpUse>& uses);
  void add(const SkippedRecord& counted);
  /// Nothing if there is nothing new.
  std::optional<SkippedRecord> take(std::uint32_t thread);

 private:
  void add(Part channel, std::uint64_t count);

  std::unordered_map<std::uint64_t, std::size_t> positions_;
  std::optional<SkippedRecord> record_;
};

}  // namespace parallax::format
