#include <fmt/core.h>

#include <charconv>

#include "cli/commands.h"
#include "cli/compare_options.h"
#include "cli/output.h"
#include "present/check_output.h"

namespace parallax::cli {
namespace {

constexpr int kRegression = 3;

/// A fraction, from "5%" or "5". A bare 0.05 could mean either, and is refused.
std::optional<double> parse_percent(const char* option, std::string_view text, double below = 1e6) {
  if (text.empty()) return std::nullopt;
  double percent = -1;
  const char* end = std::from_chars(text.begin(), text.end(), percent).ptr;
  const std::string_view unit(end, text.end());
  const bool clear =
      unit == "%" || unit == " %" || (unit.empty() && (percent >= 1 || percent == 0));
  const bool in_range = percent >= 0 && percent < below;
  if (!clear || !in_range)
    throw UsageError(
        fmt::format("{} takes a percentage such as 5% or 0.5%, not '{}'", option, text));
  return percent / 100;
}

class CheckCommand : public Command {
 public:
  const char* name() const override { return "check"; }
  const char* purpose() const override { return "Say whether a program got slower, for CI"; }

  void declare(Options& options) override {
    options.text("BASE", "", base_, "A run, a folder of repeated runs, or a sweep's folder");
    options.text("NEW", "", new_, "The same for the new version");
    options.text("--max-slowdown,--threshold", "PERCENT", slowdown_,
                 "The limit for time (default: 5%)");
    options.text("--max-memory-growth", "PERCENT", memory_, "A limit for a rank's peak memory");
    options.text("--max-efficiency-drop", "PERCENT", efficiency_,
                 "A limit for parallel efficiency");
    options.text("--noise", "PERCENT", noise_,
                 "How much a run varies, if neither side has repeats (default: 5%)");
    options.flag("--strict", strict_, "Fail, with status 1, if the noise is too large to tell");
    options.flag("--json", json_, "Print one JSON object");
    options.flag("--markdown", markdown_, "Print Markdown");
    run_options_.declare(options);
  }

  int run() override {
    if (json_ && markdown_) throw UsageError("choose one of --json and --markdown");
    compare::Limits limits{
        .memory_growth = parse_percent("--max-memory-growth", memory_),
        .efficiency_drop = parse_percent("--max-efficiency-drop", efficiency_, 100)};
    limits.slowdown = parse_percent("--max-slowdown", slowdown_).value_or(limits.slowdown);
    limits.assumed_noise = parse_percent("--noise", noise_).value_or(limits.assumed_noise);
    const auto sides = open_setups({base_, new_}, run_options_, false);
    const compare::Check check = compare::make_check(sides[0], sides[1], limits);
    print(json_       ? check_json(check)
          : markdown_ ? check_markdown(check)
                      : check_text(check, Style(stdout)));
    warn(check.warnings, json_);
    if (check.outcome == compare::Outcome::regressed) return kRegression;
    return strict_ && check.outcome == compare::Outcome::too_noisy ? kFailed : 0;
  }

 private:
  std::string base_, new_;
  std::string slowdown_, memory_, efficiency_, noise_;
  bool strict_ = false;
  bool json_ = false;
  bool markdown_ = false;
  RunOptions run_options_;
};

}  // namespace

std::unique_ptr<Command> check_command() {
  return std::make_unique<CheckCommand>();
}

}  // namespace parallax::cli
