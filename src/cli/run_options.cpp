#include "cli/run_options.h"

#include "analysis/clocks.h"
#include "import/open_run.h"

namespace parallax::cli {

void RunOptions::declare(Options& options, const std::string& window) {
  window_ = window;
  const std::string help =
      "mpi (from MPI_Init to MPI_Finalize), whole, or START:END in seconds. Default: " + window;
  options.text("--window", "SPAN", window_, help.c_str());
  options.count("--program", program_, "Which of the run's programs, if it holds several");
  options.text("--cache-dir", "DIR", cache_folder_,
               "Where to keep results for next time (default: $XDG_CACHE_HOME/parallax)");
}

Run RunOptions::open(const std::string& path) const {
  const WindowChoice window = WindowChoice::parse(window_);
  store::OpenOptions options;
  if (window.kind == WindowChoice::Kind::range) options.time = window.range.begin;
  if (program_) options.world = *program_ - 1;
  const Cache cache(cache_folder_);
  Run run = open_run(path, options, cache);
  align_clocks(run, cache);
  return run;
}

}  // namespace parallax::cli
