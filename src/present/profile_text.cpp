#include "present/profile_text.h"

#include <fmt/core.h>

#include <cmath>

#include "present/run_title.h"
#include "store/words.h"

namespace parallax {
namespace {

using Lines = std::vector<std::string>;
using Rows = std::vector<std::vector<std::string>>;

constexpr const char* kUnknown = "-";

std::string number_text(double value) {
  const bool exact = value >= 0 && value < 1e7 && value == std::floor(value);
  return exact ? count_text(static_cast<std::uint64_t>(value)) : fmt::format("{:.4g}", value);
}

std::string title(const Breakdown& breakdown) {
  const Run& run = *breakdown.run;
  std::string text = run_title(run, breakdown.threads);
  if (!run.unrecorded.time) {
    text += fmt::format(", {} {}", duration_text(breakdown.window.span.length()),
                        breakdown.window.description);
  }
  return breakdown.metric.empty() ? text : text + "; figures are " + printable(breakdown.metric);
}

class Table {
 public:
  Table(const Breakdown& breakdown, const Costs& costs, ProfileView view, const Style& style)
      : run_(*breakdown.run),
        is_time_(breakdown.metric.empty()),
        sampled_(&costs != &breakdown.exact),
        whole_(costs.whole),
        view_(view),
        style_(style) {
    const bool tree = view == ProfileView::tree;
    const char* subject = tree                             ? "Call tree"
                          : view == ProfileView::functions ? "Function"
                          : sampled_                       ? "Line"
                                                           : "Call site";
    add_row(
        {"share", tree ? "total" : "self", tree ? "self" : "total", sampled_ ? "samples" : "calls"},
        {"min", "mean", "max", "on"},
        style(Ink::bold, sampled_ ? std::string(subject) + ", sampled" : subject));
  }

  void add(const CostLine& line) {
    const bool tree = view_ == ProfileView::tree;
    const std::optional<Figure> first = tree ? line.total : line.self;
    const std::optional<Figure> second = tree ? line.self : line.total;
    const std::string count =
        line.count ? count_text(static_cast<std::uint64_t>(std::min(line.count->sum, 1e19)))
                   : kUnknown;
    add_row({whole_ > 0 ? percent_text(first->sum / whole_) : kUnknown, amount(first->sum),
             second ? amount(second->sum) : kUnknown, count},
            spread_cells(first->spread), label(line));
    has_callers_ |= !line.self;
  }

  Lines finish(std::size_t left_out) const {
    Lines lines = table_lines(run_.ranks() > 1 ? "rrrrrrrrl" : "rrrrl", rows_);
    if (rows_.size() == 1) lines = {sampled_ ? "No sample matches." : "No function matches."};
    const auto remark = [&](const std::string& text) { lines.push_back(style_(Ink::faint, text)); };
    if (left_out != 0) remark(count_text(left_out, "more line") + "; --all shows them.");
    if (has_callers_) {
      remark("A function without calls was not measured: its total is that of the lines below it.");
    }
    return lines;
  }

 private:
  void add_row(Lines cells, const Lines& spread, const std::string& name) {
    if (run_.ranks() > 1) cells.insert(cells.end(), spread.begin(), spread.end());
    cells.push_back(name);
    rows_.push_back(std::move(cells));
  }

  std::string amount(double value) const {
    if (!is_time_) return number_text(value);
    return value < static_cast<double>(kMaxTime) ? duration_text(std::llround(value))
                                                 : fmt::format("{:.3g} s", value / 1e9);
  }

  Lines spread_cells(const std::optional<Spread>& spread) const {
    if (!spread) return {kUnknown, kUnknown, kUnknown, kUnknown};
    return {amount(spread->least), amount(spread->mean), amount(spread->most),
            std::to_string(spread->rank_with_most)};
  }

  std::string label(const CostLine& line) const {
    constexpr std::size_t kNameWidth = 70;
    constexpr std::uint32_t kMaxIndent = 30;
    std::string text = repeated("  ", std::min(line.depth, kMaxIndent));
    if (line.depth > kMaxIndent) text += fmt::format("[{}] ", line.depth);
    text += fitted(line.function.function, kNameWidth);
    const Site& site = run_.sites[line.site];
    std::string place;
    if (line.site != kUnknownSite && !sampled_ && view_ == ProfileView::sites) {
      place = "from " + site_text(site);
    } else if (site.line != 0 || !site.module.empty()) {
      Site alone = site;
      alone.function.clear();
      place = "at " + site_text(alone);
    } else if (line.function.line != 0) {
      place = site_text({{"", line.function.file, line.function.line}});
    }
    return text.ends_with(place) ? text
                                 : text + "  " + style_(Ink::faint, fitted(place, kNameWidth));
  }

  const Run& run_;
  bool is_time_;
  bool sampled_;
  double whole_;
  ProfileView view_;
  const Style& style_;
  Rows rows_;
  bool has_callers_ = false;
};

template <class Views>
const auto& of_view(const Views& views, ProfileView view) {
  if (view == ProfileView::tree) return views.tree;
  return view == ProfileView::sites ? views.sites : views.functions;
}

Lines legend(const Breakdown& breakdown, ProfileView view) {
  Lines lines;
  if (breakdown.run->ranks() > 1) {
    lines.push_back(fmt::format(
        "Figures are sums over all threads; min, mean and max are those of each rank's {}.",
        view == ProfileView::tree ? "total" : "self"));
  }
  if (breakdown.metrics.size() > 1) {
    std::string names;
    for (const std::string& metric : breakdown.metrics)
      names += (names.empty() ? "" : ", ") + metric;
    lines.push_back(wrapped("--metric takes: " + names + "."));
  }
  const Span run = breakdown.run->span;
  const Span window = breakdown.window.span;
  if (window != run) {
    lines.push_back(fmt::format("Outside the window: {} before it, {} after it.",
                                duration_text(window.begin - run.begin),
                                duration_text(run.end - window.end)));
  }
  return lines;
}

}  // namespace

std::string profile_text(const Breakdown& breakdown, const ProfilePage& page, const Style& style) {
  Lines head{title(breakdown)};
  for (const Warning& warning : breakdown.warnings) {
    if (warning.serious) head.push_back(wrapped(warning.text, style(Ink::red, "! ")));
  }
  Table exact(breakdown, breakdown.exact, page.view, style);
  for (const auto& [name, figure] : {std::pair("(outside any measured region)", breakdown.outside),
                                     std::pair("(not recorded)", breakdown.unrecorded)}) {
    if (page.filtered || !figure || figure->sum == 0) continue;
    exact.add({.function = {name}, .self = figure, .total = *figure});
  }
  for (const CostLine& line : of_view(breakdown.exact, page.view)) exact.add(line);
  std::string text =
      joined_lines(head) + "\n" + joined_lines(exact.finish(of_view(page.exact, page.view)));

  if (breakdown.sampled) {
    Table sampled(breakdown, *breakdown.sampled, page.view, style);
    for (const CostLine& line : of_view(*breakdown.sampled, page.view)) sampled.add(line);
    text += "\n" + joined_lines(sampled.finish(of_view(page.sampled, page.view)));
  }
  const Lines notes = legend(breakdown, page.view);
  if (!notes.empty()) text += "\n";
  for (const std::string& note : notes) text += style(Ink::faint, note) + "\n";
  return text;
}

std::string events_text(const std::vector<UserEvent>& events, const Style& style) {
  if (events.empty()) return "No user events.\n";
  Rows rows{{"count", "min", "mean", "max", "deviation", "sum", style(Ink::bold, "User event")}};
  for (const UserEvent& event : events) {
    rows.push_back({count_text(event.count), number_text(event.least), number_text(event.mean),
                    number_text(event.most), number_text(event.deviation), number_text(event.sum),
                    fitted(event.name, Style::kWidth)});
  }
  return joined_lines(table_lines("rrrrrrl", rows));
}

}  // namespace parallax
