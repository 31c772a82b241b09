#include "tests/support/exports.h"

#include "import/open_run.h"

namespace parallax::test {

Exported::Exported(const exporting::Selection& selection, const std::string& format,
                   const std::string& name)
    : path_(export_run(exporting::find_exporter(format), selection, {scratch_ / name}).path) {}

Run Exported::open() const {
  return open_with_cache(path_, scratch_);
}

Run open_with_cache(const Path& path, const Scratch& scratch) {
  return open_run(path, {}, Cache(scratch / "cache"));
}

}  // namespace parallax::test
