// One profile.N.C.T file: one thread's timers in one metric, and its user events.
#pragma once

#include "format/profile_chunk.h"
#include "store/file.h"

namespace parallax::import::tau {

struct Timer {
  std::string name;  ///< as written; a call path is names joined by " => "
  std::string groups;
  std::uint64_t calls = 0;
  std::int64_t exclusive = 0;  ///< nanoseconds, or the metric's own unit
  std::int64_t inclusive = 0;
};

struct Metadata {
  std::string host;
  std::string executable;
  std::string command;
  std::optional<std::uint64_t> started_us;  ///< on the wall clock
  bool tracks_messages = false;
  bool on_gpu = false;
};

struct ProfileFile {
  std::string metric;
  bool is_time = false;
  Metadata metadata;
  std::vector<Timer> timers;
  std::vector<EventSummary> events;
  bool lacks_timers = false;  ///< it was cut short among them
  bool cut_short = false;
  std::uint64_t impossible_values = 0;  ///< read as 0, or their event left out
};

/// Whether TAU's metric of this name is elapsed time.
bool is_wall_clock(std::string_view metric);

/// Throws an Error that names the file and the line.
ProfileFile read_profile_file(const Path& path);

}  // namespace parallax::import::tau
