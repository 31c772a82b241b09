// What is kept of the chunks that have left a thread's buffer, in constant space.
#pragma once

#include <tsl/robin_map.h>

#include "format/live.h"
#include "format/totals.h"

namespace parallax::recorder {

class RunningTotals {
 public:
  /// Sets the totals of `next` to those of `previous` plus `chunk`, and fills `uses`.
  void add(const CallChunk& chunk, std::vector<format::OpUse>& uses,
           const format::Checkpoint& previous, format::Checkpoint& next);

 private:
  tsl::robin_map<std::uint64_t, std::uint32_t> positions_;
};

}  // namespace parallax::recorder
