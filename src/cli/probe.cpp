#include "probe/probe.h"

#include <unistd.h>

#include "analysis/machine/machine_file.h"
#include "cli/commands.h"
#include "cli/machine_files.h"
#include "cli/output.h"
#include "launch/mpi_job.h"
#include "probe/blas.h"
#include "store/words.h"

namespace parallax::cli {
namespace {

class ProbeCommand : public Command {
 public:
  const char* name() const override { return "probe"; }
  const char* purpose() const override {
    return "Measure what this machine can do: mpirun -n 4 parallax probe";
  }

  void declare(Options& options) override {
    options.words("TEST", words_,
                  ("Tests to run (default: all): " + probe::test_names() +
                   ". Or a machine file to show, or two to compare")
                      .c_str());
    options.text("-o,--output", "FILE", output_,
                 "The machine file (default: machine.json, numbered if that is taken)");
    options.time("--time", plan_.seconds, "Stop repeating after about this long (default: 12 s)");
    options.text("--blas", "LIBRARY", plan_.blas, "Take DGEMM from this shared library");
    options.flag("--crowded", plan_.crowded, "Use all ranks even if they share cores");
    options.flag("--json", json_, "Print one JSON object");
    html_.declare(options, "Also write tables and plots as one page",
                  "Replace an earlier machine or HTML file");
  }

  int run() override {
    const std::unique_ptr<launch::Communicator> world = launch::join_job();
    // One rank speaks for all, and the others must not end the job before it has.
    int status = world->rank() == 0 ? reported([&] { prepare(); }) : 0;
    world->share(status, 0);
    bool measures = !shows_files_;
    world->share(measures, 0);
    if (status != 0 || !measures) return status;
    for (const std::string& word : words_) plan_.tests.push_back(*probe::test_named(word));
    machine::Machine machine;
    status = reported([&] { machine = probe_machine(*world, plan_); });
    if (status != 0 && world->size() > 1) world->abort(status);
    if (status == 0 && world->rank() == 0) status = reported([&] { conclude(machine); });
    return status;
  }

 private:
  /// Shows the files that were named, or refuses a mistake before the slow part.
  void prepare() {
    const auto is_test = [](const std::string& word) {
      return probe::test_named(word).has_value();
    };
    for (const std::string& word : words_) {
      std::error_code ignored;
      if (!is_test(word) && !exists(Path(word), ignored) && !word.ends_with(".json")) {
        throw UsageError("'" + printable(word) +
                         "' is neither a machine file nor a test. The tests are " +
                         probe::test_names());
      }
    }
    shows_files_ = !std::ranges::all_of(words_, is_test);
    if (shows_files_) {
      if (std::ranges::any_of(words_, is_test) || !output_.empty())
        throw UsageError("give either tests to run or machine files to show. -o names a new file");
      show_machine_files(words_, json_, html_);
      return;
    }
    html_.validate();
    if (!plan_.blas.empty()) probe::load_blas(plan_.blas);
    const Path folder = absolute(Path(output_.empty() ? "machine.json" : output_)).parent_path();
    if (::access(folder.c_str(), W_OK) != 0)
      throw Error("cannot write to " + folder.string() + ". Name another place with -o");
    if (!output_.empty())
      check_output_file(output_, html_.forced(), "an earlier machine file",
                        machine::is_machine_file);
  }

  void conclude(const machine::Machine& machine) {
    if (machine.ranks == 1 && !machine.fma.alone && machine.memory.empty() && !machine.noise) {
      for (const std::string& warning : machine.warnings) say(warning);
      throw Error("messages need two ranks on two cores: mpirun -n 2 parallax probe");
    }
    for (int number = 1; output_.empty(); ++number) {
      const std::string name =
          "machine" + (number == 1 ? "" : "-" + std::to_string(number)) + ".json";
      if (!exists(std::filesystem::symlink_status(name))) output_ = name;
    }
    replace_file(output_, machine_json(machine));
    show_machines({{output_, machine}}, json_, html_);
    say("wrote " + output_);
  }

  std::vector<std::string> words_;
  std::string output_;
  probe::Plan plan_;
  bool json_ = false;
  bool shows_files_ = false;
  HtmlOption html_;
};

}  // namespace

std::unique_ptr<Command> probe_command() {
  return std::make_unique<ProbeCommand>();
}

}  // namespace parallax::cli
