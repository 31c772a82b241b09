// Reads an archive on all workers of a crew, each the files of its own ranks. The others write
// their tracks beside the run's file, and the first takes them over.
#pragma once

#include "import/importer.h"
#include "import/otf2/share.h"

namespace parallax::import::otf2 {

class Shares {
 public:
  /// `crew` may be null.
  Shares(const Path& anchor, RunWriter& writer, Crew* crew);

  const Share& own() const { return own_; }
  /// Call it once, before `read`. It has a list for every process.
  Looks look();
  Findings read(std::vector<TaskGroup> groups, Progress& progress);

 private:
  Path part_of(int worker) const;

  Path anchor_;
  RunWriter& writer_;
  Crew* crew_;
  int workers_;
  std::uint64_t number_;  ///< under which the others keep their shares
  Share own_;
};

}  // namespace parallax::import::otf2
