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
  const char* purpose() const override { return "Show which functions and call sites cost most"; }

  void declare(Options& options) override {
    options.text("RUN", "", path_, "The run");
    options.flag("--sites", sites_, "One line for each function and the place it was called from");
    options.flag("--tree", options_.tree, "The call tree");
    options.flag("--events", events_, "The user events of a TAU profile");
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

    Breakdown breakdown = make_breakdown(run, window, options_);
    ProfilePage page{.view = options_.tree ? ProfileView::tree
                             : sites_      ? ProfileView::sites
                                           : ProfileView::functions,
                     .exact = choose_lines(run, choice, breakdown.exact),
                     .filtered = !filter_.empty()};
    if (breakdown.sampled) page.sampled = choose_lines(run, choice, *breakdown.sampled);
    print(json_ ? profile_json(breakdown, events, options_.tree)
                : profile_text(breakdown, page, Style(stdout)));
    warn(breakdown.warnings, json_);
    return 0;
  }

 private:
  /// Refuses a mistake before the slow part.
  LineChoice line_choice() {
    constexpr std::size_t kScreenful = 30;
    options_.tree |= options_.depth.has_value();
    if (!json_ && int{sites_} + int{options_.tree} + int{events_} > 1) {
      throw UsageError("choose one of --sites, --tree and --events");
    }
    if (all_ && limit_) throw UsageError("choose one of --all and --limit");
    LineChoice choice{LineChoice::parse_order(order_), filter_, limit_};
    if (!limit_ && !all_ && !json_) choice.limit = kScreenful;
    return choice;
  }

  std::string path_;
  bool sites_ = false;
  bool events_ = false;
  bool all_ = false;
  bool json_ = false;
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
