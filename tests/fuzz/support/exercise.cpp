#include "tests/fuzz/support/exercise.h"

#include "import/importer.h"
#include "present/profile_json.h"
#include "present/profile_text.h"
#include "present/report_json.h"
#include "present/report_text.h"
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
    const Window window = choose_window(run, {});
    const Report report = make_report(run, window);
    report_text(report, {});
    report_json(report);

    Breakdown breakdown = make_breakdown(run, window, {.tree = true});
    const LineChoice choice{.limit = 4};
    choose_lines(run, choice, breakdown.exact);
    if (breakdown.sampled) choose_lines(run, choice, *breakdown.sampled);
    const std::vector<UserEvent> events = sum_user_events(run);
    for (const ProfileView view : {ProfileView::sites, ProfileView::tree}) {
      profile_text(breakdown, {view}, {});
    }
    events_text(events, {});
    profile_json(breakdown, events, {}, true);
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
    importer->convert(trace, writer, progress, nullptr);
    writer.finish();
  } catch (const Error&) {
    return;
  }
  exercise_run(converted);
}

}  // namespace parallax::fuzz
