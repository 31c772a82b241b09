#include "tests/fuzz/support/exercise.h"

#include "analysis/report.h"
#include "import/importer.h"
#include "store/open.h"
#include "store/parallel.h"
#include "tests/support/scratch.h"

namespace parallax::fuzz {

Path scratch_path(const std::string& name) {
  static const test::Scratch folder;
  // One worker makes coverage repeatable.
  [[maybe_unused]] static const bool limited = (limit_workers(1), true);
  return folder / name;
}

Path scratch_file(const std::string& name, std::string_view bytes) {
  Path path = scratch_path(name);
  create_directories(path.parent_path());
  File::create(path).append(bytes);
  return path;
}

void exercise_run(const Path& path) {
  try {
    const Run run = store::open(path, {.resolve_symbols = false});
    make_report(run, choose_window(run, {}));
  } catch (const Error&) {
  }
}

void exercise_importer(std::string_view format, const Path& trace) {
  const auto importer = std::ranges::find(import::importers(), format, &import::Importer::name);
  if (importer == import::importers().end()) throw std::logic_error("no such importer");
  const Path converted = scratch_path("converted.plx");
  try {
    if (!importer->recognises(trace)) return;
    Progress progress("");
    RunWriter writer(converted, {.source = importer->name});
    importer->convert(trace, writer, progress);
    writer.finish();
  } catch (const Error&) {
    return;
  }
  exercise_run(converted);
}

}  // namespace parallax::fuzz
