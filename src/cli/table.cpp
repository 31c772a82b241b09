#include <fmt/core.h>
#include <malloc.h>

#include <deque>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_options.h"
#include "present/table_output.h"
#include "table/analysis.h"
#include "table/paraver/paramedir.h"
#include "table/text.h"

namespace parallax::cli {
namespace {

constexpr std::string_view kSavedMark =
    "# A Parallax analysis. Use it with: parallax table RUN --load FILE\n";

constexpr const char* kLanguageHelp =
    "The runs, and then a question: MEASURE by ROWS, COLUMNS, PLANES where CONDITION\n"
    "  'time by rank, call'\n"
    "  'instructions by thread, parallel_function'\n"
    "  'time by thread, ipc where burst > 1ms'\n"
    "  'max(duration) by call, site'\n"
    "  'sent by rank, partner'\n"
    "Amounts: time count messages sent received bytes collective_bytes instructions cycles\n"
    "  l2_misses last_level_misses cpu_time cpu_wait file_time page_faults context_switches\n"
    "  system_time counter(\"NAME\")\n"
    "Numbers: duration burst ipc frequency size tag partner useful mpi openmp idle parallelism\n"
    "  memory bytes_in_flight messages_in_flight event(\"NAME\")\n"
    "Categories: activity call function user_function parallel_function region site caller state\n"
    "Also as axes: thread rank host program run time bins(x, COUNT[, FROM, TO]) each(x)\n"
    "Statistics: sum mean time_mean min max stdev integral share";

/// Each thread's cursors take a few MiB, which would be mapped and cleared again for the next.
void keep_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

enum class Format { text, csv, json, paramedir };

class TableCommand : public Command {
 public:
  const char* name() const override { return "table"; }
  const char* purpose() const override {
    return "Show any metric by up to three dimensions, or run a Paraver configuration";
  }

  void declare(Options& options) override {
    options.texts("RUN", "[QUESTION]", paths_, kLanguageHelp);
    options.text("-e,--expression", "QUESTION", expression_,
                 "The question, if it could be taken for a run");
    options.text("--cfg", "FILE", configuration_,
                 "Use a Paraver configuration, and by default its own span of time");
    options.text("--view", "NAME", view_,
                 "Which of its windows and histograms (default: the last)");
    options.text("--save", "FILE", save_, "Keep the question in a file");
    options.flag("--force", force_, "Replace an analysis that was saved before");
    options.text("--load", "FILE", load_, "Use a saved question");
    options.text("--format", "FORMAT", format_, "text (the default), csv, json or paramedir");
    options.flag("--json", json_, "Print one JSON object");
    options.flag("--timeline", timeline_, "Print every step of the function, not a table");
    run_options_.declare(options);
  }

  int run() override try {
    const Format format = chosen_format();
    run_options_.validate();
    table::Analysis analysis = chosen_analysis();
    if (!view_.empty()) analysis.choose_view(view_);
    check_saving(analysis);
    if (paths_.size() > 1 && (format == Format::paramedir || timeline_)) {
      throw UsageError("--timeline and --format paramedir take one run");
    }
    std::deque<Run> runs;
    std::vector<table::Subject> subjects;
    for (const std::string& path : paths_) {
      const Run& run = runs.emplace_back(run_options_.open(path));
      subjects.push_back({run, run_options_.window(run), run_options_.names_window(),
                          table::scratch_folder(run_options_.cache()),
                          format == Format::paramedir});
    }
    keep_freed_memory();
    std::vector<table::Plan> plans = analysis.plan(subjects);
    show(plans, format);
    for (const table::Plan& plan : plans) warn(plan.warnings);
    if (!save_.empty()) save();
    return 0;
  } catch (const table::PointedMistake& mistake) {
    say(mistake.what());
    const std::size_t gap = mistake.pointer.find('\n');
    fmt::print(stderr, "  {}\n  {}\n", mistake.pointer.substr(0, gap),
               mistake.pointer.substr(gap + 1));
    return kWrongUsage;
  }

 private:
  Format chosen_format() const {
    constexpr std::array<std::string_view, 4> kNames = {"text", "csv", "json", "paramedir"};
    const std::string name = !format_.empty() ? lower_case(format_)
                             : json_          ? "json"
                             : timeline_      ? "csv"
                                              : "text";
    const std::size_t index = std::ranges::find(kNames, name) - kNames.begin();
    if (index == kNames.size())
      throw UsageError("--format takes text, csv, json or paramedir, not '" + format_ + "'");
    if (json_ && name != "json")
      throw UsageError("--json and --format " + name + " contradict each other");
    if (timeline_ && name == "text")
      throw UsageError("--timeline prints csv, json or paramedir's format");
    return static_cast<Format>(index);
  }

  /// A run that is mistyped must not be reported as a faulty expression.
  bool ends_with_question() const {
    const std::string& last = paths_.back();
    std::error_code ignored;
    if (paths_.size() < 2 || std::filesystem::exists(last, ignored)) return false;
    return last.find_first_of(" \n(") != std::string::npos ||
           last.find_first_of("./") == std::string::npos;
  }

  table::Analysis chosen_analysis() {
    const int sources = !expression_.empty() + !configuration_.empty() + !load_.empty();
    if (sources + (ends_with_question() && paths_.back().find(" by ") != std::string::npos) > 1)
      throw UsageError("give only one of a question, --cfg and --load");
    if (sources == 0 && lower_case(paths_.back()).ends_with(".cfg") &&
        !is_directory(Path(paths_.back()))) {
      throw UsageError("a configuration needs --cfg in front of it");
    }
    if (!configuration_.empty())
      return table::Analysis::of_configuration(table::read_analysis_file(configuration_),
                                               configuration_);
    if (!load_.empty())
      return table::Analysis::of_text(expression_ = table::read_analysis_file(load_), load_);
    if (sources == 0 && ends_with_question()) {
      expression_ = paths_.back();
      paths_.pop_back();
    } else if (sources == 0) {
      expression_ = "time by thread, activity";
    }
    return table::Analysis::of_expression(expression_);
  }

  void check_saving(const table::Analysis& analysis) const {
    if (save_.empty()) return;
    if (analysis.is_configuration())
      throw UsageError("--save keeps an expression. A configuration is saved already");
    check_output_file(save_, force_, "a saved analysis", [](const Path& file) {
      return table::read_analysis_file(file).starts_with(
          kSavedMark.substr(0, kSavedMark.find('.')));
    });
  }

  void save() const {
    const std::string_view mark = expression_.starts_with(kSavedMark) ? "" : kSavedMark;
    replace_file(save_, fmt::format("{}{}\n", mark, trimmed(expression_)));
    say("saved the analysis as " + save_);
  }

  void show(std::span<table::Plan> plans, Format format) const {
    const table::Plan& first = plans.front();
    const bool is_window = first.paramedir && first.paramedir->is_timeline && plans.size() == 1;
    if (timeline_ || (is_window && format != Format::text)) {
      if (format == Format::paramedir) return table::paraver::print_timeline(first, print);
      return format == Format::csv ? print_timeline_csv(first, print)
                                   : print_timeline_json(first, print);
    }
    const table::Table table = table::make_table(plans);
    if (format == Format::csv) return print_table_csv(table, print);
    if (format == Format::paramedir) {
      return table::paraver::print_histogram(
          table, first.paramedir.value_or(table::ParamedirLayout()), print);
    }
    print(format == Format::json ? table_json(table) : table_text(table, Style(stdout)));
  }

  std::vector<std::string> paths_;
  std::string expression_, configuration_, view_, save_, load_, format_;
  bool force_ = false;
  bool json_ = false;
  bool timeline_ = false;
  RunOptions run_options_;
};

}  // namespace

std::unique_ptr<Command> table_command() {
  return std::make_unique<TableCommand>();
}

}  // namespace parallax::cli
