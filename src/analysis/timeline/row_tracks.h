// What is drawn under one thread's row: its call stack, and its counters and memory.
#pragma once

#include "analysis/samples/code_table.h"
#include "store/zoom/grid.h"

namespace parallax::timeline {

/// Neighbouring bins in which one function had most of the time at one depth.
struct StackBox {
  std::uint32_t depth = 0;
  Span span;
  SourceLocation function;
  Activity activity = Activity::compute;
  bool sampled = false;  ///< these lie below the regions, and have depths of their own
};

/// `code` is null for a run without samples.
std::vector<StackBox> call_stack(const Run& run, const CodeTable* code, const Thread& thread,
                                 zoom::Bins bins);

struct Track {
  std::string title;
  std::string unit;  ///< "bytes", "per_second", "share", "ratio" or "count"
  std::vector<std::optional<double>> values;  ///< by bin
};

/// Only those with a value in some bin.
std::vector<Track> value_tracks(const Run& run, const Thread& thread, zoom::Bins bins);

}  // namespace parallax::timeline
