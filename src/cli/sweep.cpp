#include <fmt/format.h>

#include <csignal>

#include "cli/commands.h"
#include "cli/compare_options.h"
#include "cli/output.h"
#include "launch/installation.h"
#include "launch/sweep_folder.h"
#include "present/terminal.h"
#include "store/open.h"
#include "store/words.h"

namespace parallax::cli {
namespace {

using launch::SweepFolder;
using launch::SweepPoint;

/// A series in which the threads never change would seem to compare them all the same.
void warn_of_fewer_threads(const SweepPoint& point, const Path& draft) {
  const Run run = store::open(draft, {store::Depth::definitions, false});
  const std::size_t asked = point.threads.empty() ? 0 : std::stoul(point.threads);
  const std::size_t most = std::ranges::max(run.processes, {}, &Process::thread_count).thread_count;
  if (most >= asked) return;
  say(fmt::format(
      "that run had only {} where {} were asked for. Was the program built with OpenMP?",
      count_text(most, "thread"), asked));
}

/// Why the job must not count as a repeat; empty if it may.
std::string failure_of(const launch::Outcome& outcome, const Path& draft) {
  if (outcome.status != 0) return fmt::format("it ended with status {}", outcome.status);
  if (!exists(draft)) return "nothing was recorded";
  const Run run = store::open(draft, {store::Depth::definitions, false});
  return compare::why_partial(make_summary(run, choose_window(run, {}, true)));
}

class SweepCommand : public Command {
 public:
  const char* name() const override { return "sweep"; }
  const char* purpose() const override { return "Record a series of runs, then compare them"; }

  void declare(Options& options) override {
    options.text("--ranks", "LIST", request_.ranks, "Numbers of ranks, such as 1,2,4");
    options.text("--threads", "LIST", request_.threads, "Numbers of OpenMP threads in each rank");
    options.text("--size,--sizes", "LIST", request_.sizes, "Problem sizes, for {n} in the command");
    options.texts("--set", "NAME=LIST", request_.others, "Other values, for {NAME} in the command");
    options.flag("--weak", request_.weak, "Give each number of ranks or threads its own size");
    options.count("--repeats,--repeat", repeats_, "Runs of each point (default: 3)");
    options.text("--launcher", "COMMAND", request_.launcher,
                 "What starts the ranks (default: 'mpirun -n {ranks}')");
    options.text("-o,--output", "FOLDER", output_, "Where the runs go (default: sweep.parallax)");
    options.flag("--force", force_, "Remove an earlier sweep's runs, instead of going on with it");
    options.flag("--dry-run", dry_run_, "Only print the commands");
    compare_options_.declare(options);
    options.command_line(request_.command, "For example: ./app {n}");
  }

  int run() override {
    compare_options_.validate();
    const std::vector<SweepPoint> plan = launch::plan_sweep(request_);
    if (dry_run_) {
      for (const SweepPoint& point : plan) print(command_text(point) + "\n");
      return 0;
    }
    // A mistyped command must not cost the runs that --force would remove.
    for (const SweepPoint& point : plan) {
      if (!launch::find_program(point.command.front()))
        throw Error("cannot run " + point.command.front() + ": there is no such program");
    }
    const SweepFolder folder(output_, force_);
    if (const int signal = record_all(plan, folder)) {
      say("the sweep was interrupted. The same command, without --force, goes on with it.");
      return launch::pass_on({128 + signal, signal});
    }
    if (plan.size() == 1) {
      say("the runs are in " + folder.folder_of(plan.front()).string());
      if (compare_options_.json()) print("{}\n");
      return 0;
    }
    std::vector<std::string> names;
    names.reserve(plan.size());
    for (const SweepPoint& point : plan) names.push_back(folder.folder_of(point));
    compare_options_.print_comparison(names);
    return 0;
  }

 private:
  static std::string command_text(const SweepPoint& point) {
    std::string text = point.threads.empty() ? "" : "OMP_NUM_THREADS=" + point.threads;
    for (const std::string& word : point.command)
      text += (text.empty() ? "" : " ") + shell_word(word);
    return text;
  }

  /// Goes through all points once before it repeats any, so that a machine whose speed drifts
  /// treats them alike. Returns the signal that stopped it, or 0.
  int record_all(const std::vector<SweepPoint>& plan, const SweepFolder& folder) const {
    constexpr std::size_t kMostRuns = 100'000;
    const std::size_t all = plan.size() * repeats_.value_or(3);
    if (all > kMostRuns) throw UsageError("a sweep has at most " + count_text(kMostRuns, "run"));
    std::vector<std::pair<const SweepPoint*, std::uint32_t>> missing;
    for (std::size_t index = 0; index < all; ++index) {
      const SweepPoint& point = plan[index % plan.size()];
      const auto repeat = static_cast<std::uint32_t>(index / plan.size() + 1);
      if (!folder.has(point, repeat)) missing.emplace_back(&point, repeat);
    }
    std::size_t done = all - missing.size();
    if (done != 0) say(fmt::format("{} already holds {} of the {} runs", output_, done, all));
    for (const auto& [point, repeat] : missing) {
      say(fmt::format("run {} of {}: {}", ++done, all, command_text(*point)));
      const launch::Outcome outcome = folder.record(*point, repeat);
      if (outcome.asked_to_end != 0) return outcome.asked_to_end;
      if (const std::string why = failure_of(outcome, folder.draft_of(*point)); !why.empty()) {
        throw Error(
            fmt::format("that run failed: {}. Its output is in {}. The finished runs are kept", why,
                        folder.log_of(*point, repeat).string()));
      }
      if (repeat == 1) warn_of_fewer_threads(*point, folder.draft_of(*point));
      folder.keep(*point, repeat);
    }
    return 0;
  }

  launch::SweepRequest request_;
  std::optional<std::uint32_t> repeats_;
  std::string output_ = "sweep.parallax";
  bool force_ = false;
  bool dry_run_ = false;
  CompareOptions compare_options_;
};

}  // namespace

std::unique_ptr<Command> sweep_command() {
  return std::make_unique<SweepCommand>();
}

}  // namespace parallax::cli
