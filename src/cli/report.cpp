#include "analysis/machine/machine_file.h"
#include "analysis/machine/message_fit.h"
#include "cli/commands.h"
#include "cli/html_option.h"
#include "cli/output.h"
#include "cli/run_labels.h"
#include "cli/run_options.h"
#include "cli/workers.h"
#include "present/machine_json.h"
#include "present/report_json.h"
#include "present/report_text.h"
#include "server/html_file.h"

namespace parallax::cli {
namespace {

class ReportCommand : public Command {
 public:
  const char* name() const override { return "report"; }
  const char* purpose() const override {
    return "Say where the time went, why, and what to fix first";
  }

  void declare(Options& options) override {
    options.text("RUN", "", path_, "The run");
    options.flag("--json", json_, "Print one JSON object");
    options.flag("--all", all_,
                 "The long form: every finding, regions, hot functions, waits, counters");
    options.flag("--no-clock-repair", keep_clocks_,
                 "Leave messages that seem to arrive before they are sent");
    options.text("--machine", "FILE", machine_,
                 "Set the messages against what `parallax probe` measured");
    options.flag("--alone", alone_,
                 "Under mpirun or srun, do not share the work with the other processes");
    html_.declare(options);
    run_options_.declare(options);
  }

  int run() override {
    if (!alone_) return with_workers(path_, [this](Crew* crew) { report(crew); });
    report(nullptr);
    return 0;
  }

 private:
  void report(Crew* crew) {
    html_.validate();
    const auto probed =
        machine_.empty() ? std::nullopt : std::optional(machine::read_machine(machine_));
    const Run run = run_options_.open(path_, crew);
    const Report report = make_report(run, run_options_.window(run), !keep_clocks_);
    std::string result = json_ ? report_json(report) : report_text(report, Style(stdout), all_);
    const auto fit = probed ? std::optional(fit_messages(report, *probed)) : std::nullopt;
    if (fit) {
      result = json_ ? with_message_fit(result, *fit)
                     : result + "\n" + message_fit_text(*fit, Style(stdout));
    }
    print(result);
    warn(report.warnings, json_);
    if (html_.wanted())
      html_.write(server::report_html(report, label_runs({path_}).front(), run_options_.cache(),
                                      fit ? &*fit : nullptr));
  }

  std::string path_;
  std::string machine_;
  bool json_ = false;
  bool all_ = false;
  bool alone_ = false;
  bool keep_clocks_ = false;
  HtmlOption html_;
  RunOptions run_options_;
};

}  // namespace

std::unique_ptr<Command> report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace parallax::cli
