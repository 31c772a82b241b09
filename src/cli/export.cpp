#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_options.h"
#include "export/exporter.h"
#include "import/importer.h"
#include "store/words.h"

namespace parallax::cli {
namespace {

/// Every file or folder that `run` was read from.
std::vector<Path> inputs_of(const Run& run) {
  for (const import::Importer& importer : import::importers()) {
    if (!importer.recognises(run.path)) continue;
    std::vector<Path> inputs = importer.inputs(run.path);
    inputs.push_back(run.path);
    return inputs;
  }
  return {run.path};
}

class ExportCommand : public Command {
 public:
  const char* name() const override { return "export"; }
  const char* purpose() const override { return "Write a run, or a part of it, for another tool"; }

  void declare(Options& options) override {
    options.text("RUN", "", path_, "The run");
    options.required_text("--to", "FORMAT", format_,
                          "prv (Paraver), otf2, perfetto, csv, or parallax (one small file)");
    options.required_text("-o,--output", "PATH", output_, "The file to write");
    options.text("--ranks", "LIST", ranks_, "Only these ranks, such as 0-3,8,16-");
    options.flag("--force", force_, "Replace an earlier export of the same format");
    run_options_.declare(options, "whole");
  }

  int run() override {
    const exporting::Exporter& exporter = exporting::find_exporter(format_);
    // Refuse a mistake before the slow part.
    exporting::Destination destination{output_, force_};
    if (!std::filesystem::is_directory(path_)) destination.inputs = {path_};
    check_destination(exporter, destination);

    const Run run = run_options_.open(path_);
    const exporting::Selection selection(
        run, run_options_.window(run).span,
        ranks_.empty() ? std::vector<Rank>() : exporting::parse_ranks(ranks_, run.ranks()));
    destination.inputs = inputs_of(run);
    const exporting::Written written = export_run(exporter, selection, destination);
    warn(run.warnings);
    warn(losses_of(exporter, run));
    print(printable("Wrote " + written.path.string()) + " (" + bytes_text(written.bytes) +
          "): " + count_text(selection.ranks().size(), "rank") + ", " +
          duration_text(selection.window().length()) + ".\n");
    return 0;
  }

 private:
  std::string path_;
  std::string format_;
  std::string output_;
  std::string ranks_;
  bool force_ = false;
  RunOptions run_options_;
};

}  // namespace

std::unique_ptr<Command> export_command() {
  return std::make_unique<ExportCommand>();
}

}  // namespace parallax::cli
