#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run_options.h"
#include "present/profile_json.h"
#include "present/profile_text.h"

namespace parallax::cli {
namespace {

class ProfileCommand : public Command {
 public:
  const char* name() const override { return "profile"; }
  const char* purpose() const override {
    return "Show which functions, lines and call sites cost most";
  }

  void declare(Options& options) override {
    options.text("RUN", "", path_, "The run");
    options.flag("--sites", sites_, "One line for each function and the place it was called from");
    options.flag("--tree", options_.tree, "The call tree");
    options.flag("--lines", lines_, "The source lines on which the samples fell");
    options.text("--source", "NAME", source_, "A file or function (or all) with each line's cost");
    options.text("--callers", "NAME", callers_, "Who calls a function, and whom it calls");
    options.text("--callees", "NAME", callees_, "The same as --callers");
    options.flag("--folded", folded_, "Folded stacks, for flame graphs");
    options.flag("--events", events_, "The values that the program named, or TAU's user events");
    options.text("--sort", "KEY", order_,
                 "self (the default), total (the default in a tree), calls, max or name");
    options.text("--filter", "TEXT", filter_, "Only lines whose name or place contains TEXT");
    options.count("--limit", limit_, "At most N lines (default: 30, and all in JSON)");
    options.flag("--all", all_, "All lines");
    options.count("--depth", options_.depth, "At most N levels of the call tree");
    options.text("--metric", "NAME", options_.metric, "Another metric of a TAU profile than time");
    options.flag("--json", json_, "Print one JSON object");
    run_options_.declare(options);
  }

  int run() override {
    const LineChoice choice = line_choice();
    const Run run = run_options_.open(path_);
    const Window window = run_options_.window(run);
    std::vector<UserEvent> events;
    if (json_ || events_) events = sum_user_events(run);
    std::erase_if(events, [&](const UserEvent& event) { return !choice.accepts(event.name); });
    if (limit_ && events.size() > *limit_) events.resize(*limit_);
    if (events_ && !json_) {
      print(events_text(events, Style(stdout)));
      warn(run.warnings);
      return 0;
    }

    BreakdownOptions options = options_;
    options.tree |= folded_ || !callers_.empty();
    Breakdown breakdown = make_breakdown(run, window, options);
    ProfileDetails details;
    if (!callers_.empty()) details.neighbours = find_neighbours(breakdown, callers_);
    if (!source_.empty()) details.sources = list_sources(breakdown, source_);
    if (folded_) {
      print(folded_text(breakdown));
      warn(breakdown.warnings, true);
      return 0;
    }
    ProfilePage page{.view = options_.tree ? ProfileView::tree
                             : lines_      ? ProfileView::lines
                             : sites_      ? ProfileView::sites
                                           : ProfileView::functions,
                     .exact = choose_lines(run, choice, breakdown.exact),
                     .filtered = !filter_.empty()};
    if (breakdown.sampled) page.sampled = choose_lines(run, choice, *breakdown.sampled);
    print(json_ ? profile_json(breakdown, events, details, options_.tree)
          : details.neighbours || !details.sources.empty()
              ? details_text(breakdown, details, Style(stdout))
              : profile_text(breakdown, page, Style(stdout)));
    warn(breakdown.warnings, json_);
    return 0;
  }

 private:
  /// Refuses a mistake before the slow part.
  LineChoice line_choice() {
    constexpr std::size_t kScreenful = 30;
    options_.tree |= options_.depth.has_value();
    if (callers_.empty()) std::swap(callers_, callees_);
    if (!callees_.empty() && callees_ != callers_) {
      throw UsageError("--callers and --callees show one function at a time");
    }
    const std::array views{sites_,  options_.tree,    lines_,           events_,
                           folded_, !source_.empty(), !callers_.empty()};
    if (!json_ && std::ranges::count(views, true) > 1) {
      throw UsageError(
          "choose one of --sites, --tree, --lines, --source, --callers, --folded and --events");
    }
    if (json_ && folded_) throw UsageError("choose one of --json and --folded");
    if (options_.depth && !callers_.empty())
      throw UsageError("choose one of --depth and --callers");
    if (all_ && limit_) throw UsageError("choose one of --all and --limit");
    LineChoice choice{LineChoice::parse_order(order_), filter_, limit_};
    if (!limit_ && !all_ && !json_) choice.limit = kScreenful;
    return choice;
  }

  std::string path_;
  bool sites_ = false;
  bool lines_ = false;
  bool folded_ = false;
  bool events_ = false;
  bool all_ = false;
  bool json_ = false;
  std::string source_, callers_, callees_;
  std::string order_;
  std::string filter_;
  std::optional<std::uint32_t> limit_;
  BreakdownOptions options_;
  RunOptions run_options_;
};

}  // namespace

std::unique_ptr<Command> profile_command() {
  return std::make_unique<ProfileCommand>();
}

}  // namespace parallax::cli
