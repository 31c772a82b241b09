// What one thread measured without a timeline: its call paths, summed in one metric.
#pragma once

#include <tuple>
#include <vector>

#include "format/frame.h"
#include "format/op.h"

namespace parallax {

enum class PathKind : std::uint8_t {
  measured,
  caller,  ///< known only as a frame above other rows; it has no figures of its own
  pooled,  ///< summed over ranks that are not known, and kept on any one thread
};

/// One region, reached through the row `parent`.
struct PathRow {
  static constexpr std::uint32_t kTop = 0;
  std::uint32_t parent = kTop;  ///< an earlier row, counted from 1
  RegionId region = 0;
  SiteId site = kUnknownSite;  ///< where it was called from; for samples, where they fell
  PathKind kind = PathKind::measured;
  std::uint64_t count = 0;  ///< calls or samples
  std::int64_t self = 0;
  std::int64_t total = 0;  ///< 0 stands for `self` plus the totals of the rows below

  static auto fields(auto& r) {
    return std::tie(r.parent, r.region, r.site, r.kind, r.count, r.self, r.total);
  }
};

/// All the values that a program gave one named event.
struct EventSummary {
  std::string name;
  std::uint64_t count = 0;
  double least = 0;
  double most = 0;
  double mean = 0;
  double sum_of_squares = 0;

  static auto fields(auto& r) {
    return std::tie(r.name, r.count, r.least, r.most, r.mean, r.sum_of_squares);
  }
};

/// A thread has one for each metric, and one more for each that was also sampled.
struct ProfileChunk {
  static constexpr format::FrameType kType = format::FrameType::profile;
  std::string metric;  ///< empty for time, which is in nanoseconds
  bool sampled = false;
  std::vector<PathRow> paths;
  /// The flat profile, if the tool measured one. If not, it follows from `paths`.
  std::vector<PathRow> functions;
  std::vector<EventSummary> events;

  static auto fields(auto& r) {
    return std::tie(r.metric, r.sampled, r.paths, r.functions, r.events);
  }
};

}  // namespace parallax
