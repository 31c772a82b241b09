// Shared by all that the page is sent. Moments are nanoseconds on the run's clock; keys that end in
// _s are seconds. web/src/data/types.ts describes each answer.
#pragma once

#include "present/json.h"

namespace parallax::server {

/// Bounds what grows with a run. The HTML file halves them until it fits.
struct Limits {
  std::size_t rows = 256;    ///< groups of ranks or threads
  std::size_t lines = 2000;  ///< of a list or a tree
};

/// C++ names can run to many kilobytes.
inline std::string clipped(const std::string& text, std::size_t most = 300) {
  return text.size() <= most ? text : text.substr(0, most) + "...";
}

inline Json span_json(Span span) {
  return {span.begin, span.end};
}

inline Json location_json(const SourceLocation& place) {
  if (place.file.empty() || place.line == 0) return {};
  return {{"file", clipped(place.file, 4096)}, {"line", place.line}};
}

/// What the page colours an activity by, and then time that was not recorded.
constexpr std::array<const char*, kActivityCount + 1> kRoles{"compute",  "mpi",   "openmp", "idle",
                                                             "recorder", "other", "unknown"};
constexpr std::array<const char*, kActivityCount + 1> kRoleNames{
    "Computing", "MPI", "OpenMP runtime", "Idle", "Recorder", "Other", "Not recorded"};

inline const char* role_of(Activity activity) {
  return kRoles[static_cast<std::size_t>(activity)];
}

}  // namespace parallax::server
