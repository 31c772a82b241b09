// The ranks of an archive that one worker reads. Without a crew, they are all.
#pragma once

#include "import/otf2/location_reader.h"
#include "store/progress.h"

namespace parallax::import::otf2 {

/// A location, and the thread that it becomes.
struct Task {
  Rank rank = 0;
  std::size_t location = 0;  ///< within its process
  LocationStart start;
  format::ThreadRecord thread;
};
/// Threads that may share requests, and so are read one after the other.
using TaskGroup = std::vector<Task>;

/// What the events have shown besides their rows.
struct Findings {
  Oddities oddities;
  std::vector<std::uint8_t> used_types;  ///< for each of Definitions::event_types

  void add(const Findings& more);
};

class Share {
 public:
  /// Reads the definitions. Every worker's `writer` numbers their regions and sites alike.
  Share(const Path& anchor, RunWriter& writer);

  const Archive& archive() const { return archive_; }
  const Definitions& definitions() const { return definitions_; }

  /// Call it once. It has a list for each of `ranks`.
  Looks look_at(const std::vector<Rank>& ranks, bool has_local_definitions);
  /// Writes all tracks of threads whose ranks it has looked at.
  Findings read(const std::vector<TaskGroup>& groups, Progress* progress);

 private:
  Findings read_location(const Task& task, Requests& requests,
                         const std::function<void(std::uint64_t events)>& advance);

  Archive archive_;
  RunWriter& writer_;
  const Definitions definitions_;
  const EventCallbacks<LocationReader> callbacks_ = LocationReader::callbacks();
};

}  // namespace parallax::import::otf2
