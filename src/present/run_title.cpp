#include "present/run_title.h"

#include "present/terminal.h"
#include "store/words.h"

namespace parallax {

namespace {

/// For a run that does not name its program. Score-P calls every archive "traces.otf2".
std::string name_from_path(const Path& given) {
  Path path = absolute(given).lexically_normal();
  if (!path.has_filename() || path.stem() == "traces") path = path.parent_path();
  return path.filename().string();
}

}  // namespace

std::size_t threads_standing_by(const Run& run) {
  return std::ranges::count_if(run.threads, [](const Thread& thread) {
    return thread.stands_by && thread.origin != Origin::library;
  });
}

std::string run_title(const Run& run, std::size_t threads, bool uses_mpi) {
  const std::string& program = run.worlds.front().program;
  std::string text =
      fitted(program.empty() ? name_from_path(run.path) : Path(program).filename().string(), 36) +
      ": ";
  if (!uses_mpi || (run.ranks() == 1 && run.worlds.front().without_mpi)) {
    return text + (run.ranks() > 1 ? count_text(run.processes.size()) + " processes, " : "") +
           count_text(threads, "thread");
  }
  text += count_text(run.processes.size(), "rank");
  if (threads > run.processes.size()) text += ", " + count_text(threads, "thread");
  return text;
}

}  // namespace parallax
