#include "import/find_runs.h"

#include <set>

#include "import/find_trace.h"
#include "store/open.h"

namespace parallax {
namespace {

void collect_runs(const Path& folder, int depth, std::vector<Path>& runs) {
  std::set<Path> traces;
  for (const import::FoundTrace& trace : import::traces_in(folder)) traces.insert(trace.path);
  // A trace's own folders, such as OTF2's, hold no further runs.
  const bool descend = traces.empty() && depth > 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const Path& path = entry.path();
    if (path.filename().string().starts_with('.') || traces.contains(path)) continue;
    try {
      if (!entry.is_directory()) continue;
      if (store::is_stored_run(path)) {
        runs.push_back(path);
      } else if (descend) {
        collect_runs(path, depth - 1, runs);
      }
    } catch (const std::runtime_error&) {
      // What the user may not read is not a run that they mean.
    }
  }
  runs.insert(runs.end(), traces.begin(), traces.end());
}

}  // namespace

std::vector<Path> find_runs(const Path& path) {
  if (!is_directory(path) || store::is_stored_run(path) || import::recognise(path)) return {path};
  std::vector<Path> runs;
  collect_runs(path, 2, runs);
  std::ranges::sort(runs);
  return runs.empty() ? std::vector{path} : runs;
}

}  // namespace parallax
