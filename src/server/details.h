// What is drawn over and under the rows, and what is told of one moment.
#pragma once

#include "server/run_view.h"
#include "server/sources.h"

namespace parallax::server {

struct MessageFilter {
  std::optional<std::int64_t> tag;
  std::int64_t least_bytes = 0;
  std::int64_t most_bytes = kNever;
};

/// At most a few hundred, evenly drawn from those that pass the filter.
Json messages_json(const RunView& view, zoom::ThreadRange senders, Span window,
                   const MessageFilter& filter);

/// The thread's call stack, and its counters and memory.
Json tracks_json(const RunView& view, std::uint32_t thread, zoom::Bins bins);

/// What the thread did at `time`, or null. `with_metrics` may read all its counters up to there.
Json moment_json(const RunView& view, const Sources& sources, std::uint32_t thread, Nanos time,
                 bool with_metrics);

}  // namespace parallax::server
