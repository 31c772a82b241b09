// The counters that perf_event is asked for, by the recorder and by `parallax doctor`.
#pragma once

#include <vector>

#include "format/records.h"

namespace parallax::format {

struct PerfEvent {
  static constexpr std::uint32_t kUnknownName = ~0U;  ///< as `type`
  static constexpr int kNoSuchName = -2;              ///< as an errno

  std::string name;
  Meaning meaning = Meaning::counter;
  /// As in perf_event_attr.
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t config1 = 0;
  bool in_kernel = false;  ///< it happens only there, as a context switch does
  bool is_asked_for = false;

  /// Opens it for the calling thread, never to be multiplexed. Returns 0 or an errno.
  int open(int& descriptor) const;
};

/// Instructions, cycles, and the misses of L2 (if this processor is known) and of the last level.
std::vector<PerfEvent> usual_events();

/// For Settings::counters. An empty text stands for the usual events.
std::string events_text(const std::vector<PerfEvent>& events);
std::vector<PerfEvent> parse_events(const std::string& text);

/// Why `open` failed, as a clause.
std::string why_not_counted(int error);

}  // namespace parallax::format
