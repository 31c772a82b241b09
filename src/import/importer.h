// What each foreign format provides.
#pragma once

#include "store/progress.h"
#include "store/run_writer.h"

namespace parallax {
class Crew;
}

namespace parallax::import {

struct Importer {
  const char* name;  ///< for example "Paraver"
  /// Whether this file or folder is one trace of the format. Quick, and no promise that it is
  /// intact.
  bool (*recognises)(const Path& trace);
  /// Every file that `convert` would read, whether it exists or not. They make the cache's key.
  std::vector<Path> (*inputs)(const Path& trace);
  /// Writes the trace's processes, threads and notes; the caller finishes the writer. A format that
  /// has files for each rank shares them with the `crew`, if there is one.
  void (*convert)(const Path& trace, RunWriter& writer, Progress& progress, Crew* crew);
};

const std::vector<Importer>& importers();

}  // namespace parallax::import
