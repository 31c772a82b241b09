// Exports a run and opens the result again.
#pragma once

#include "export/exporter.h"
#include "tests/support/scratch.h"

namespace parallax::test {

class Exported {
 public:
  /// `name` is that of the output, such as "out.otf2".
  Exported(const exporting::Selection& selection, const std::string& format,
           const std::string& name);

  const Path& path() const { return path_; }
  /// The result must not outlive this object.
  Run open() const;

 private:
  Scratch scratch_;
  Path path_;
};

/// Opens a run in any format, with a cache in `scratch`.
Run open_with_cache(const Path& path, const Scratch& scratch);

}  // namespace parallax::test
