#include "present/run_title.h"

#include "present/terminal.h"
#include "store/words.h"

namespace parallax {

std::string run_title(const Run& run, std::size_t threads) {
  const std::string& program = run.worlds.front().program;
  std::string text =
      fitted(program.empty() ? run.path.string() : Path(program).filename().string(), 36) + ": " +
      count_text(run.processes.size(), "rank");
  if (threads > run.processes.size()) text += ", " + count_text(threads, "thread");
  return text;
}

}  // namespace parallax
