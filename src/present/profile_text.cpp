#include "present/profile_text.h"

#include <fmt/core.h>

#include <cmath>

#include "present/counters_output.h"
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

template <class Views>
const auto& of_view(const Views& views, ProfileView view) {
  if (view == ProfileView::tree) return views.tree;
  return view == ProfileView::functions ? views.functions : views.sites;
}

class Table {
 public:
  Table(const Breakdown& breakdown, const Costs& costs, ProfileView view, const Style& style)
      : run_(*breakdown.run),
        breakdown_(breakdown),
        sampled_(&costs != &breakdown.exact),
        whole_(costs.whole),
        view_(view),
        style_(style) {
    const bool tree = view == ProfileView::tree;
    for (const CostLine& line : of_view(costs, view)) {
      if (line.counters) counters_.note(*line.counters);
    }
    const char* subject = tree                             ? "Call tree"
                          : view == ProfileView::functions ? "Function"
                          : sampled_                       ? "Line"
                                                           : "Call site";
    add_row(
        {"share", tree ? "total" : "self", tree ? "self" : "total", sampled_ ? "samples" : "calls"},
        {"min", "mean", "max", "on"}, counters_.titles(),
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
             second && (tree || !line.total_is_partial) ? amount(second->sum) : kUnknown, count},
            spread_cells(first->spread),
            counters_.cells(line.counters ? *line.counters : CounterTotals()), label(line));
    has_callers_ |= !line.self;
  }

  Lines finish(std::size_t left_out) const {
    Lines lines = table_lines(std::string(rows_.front().size() - 1, 'r') + "l", rows_);
    if (rows_.size() == 1) lines = {sampled_ ? "No sample matches." : "No function matches."};
    const auto remark = [&](const std::string& text) { lines.push_back(style_(Ink::faint, text)); };
    if (left_out != 0) remark(count_text(left_out, "more line") + "; --all shows them.");
    if (has_callers_) {
      remark("A function without calls was not measured: its total is that of the lines below it.");
    }
    return lines;
  }

 private:
  void add_row(Lines cells, const Lines& spread, const Lines& counters, const std::string& name) {
    if (run_.ranks() > 1) cells.insert(cells.end(), spread.begin(), spread.end());
    cells.insert(cells.end(), counters.begin(), counters.end());
    cells.push_back(name);
    rows_.push_back(std::move(cells));
  }

  std::string amount(double value) const { return amount_text(breakdown_, value); }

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
  const Breakdown& breakdown_;
  bool sampled_;
  double whole_;
  ProfileView view_;
  const Style& style_;
  CounterColumns counters_{true};
  Rows rows_;
  bool has_callers_ = false;
};

Lines legend(const Breakdown& breakdown, ProfileView view) {
  Lines lines;
  if (breakdown.run->ranks() > 1) {
    lines.push_back(fmt::format(
        "Figures are sums over all threads; min, mean and max are those of each rank's {}.",
        view == ProfileView::tree ? "total" : "self"));
  }
  if (breakdown.has_stacks && view == ProfileView::functions) {
    lines.emplace_back("Functions without calls are estimated from samples of processor time.");
    lines.emplace_back("More: --lines, --source NAME, --callers NAME, --tree, --folded, --sites.");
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

std::string exact_table(const Breakdown& breakdown, const ProfilePage& page, const Style& style) {
  Table table(breakdown, breakdown.exact, page.view, style);
  const auto add_rest = [&](const char* name, const std::optional<Figure>& figure) {
    if (page.filtered || !figure || figure->sum == 0) return;
    table.add({.function = {name}, .self = figure, .total = *figure});
  };
  const bool merged = breakdown.has_stacks && page.view == ProfileView::functions;
  if (!merged) add_rest("(outside any measured region)", breakdown.outside);
  add_rest("(not recorded)", merged ? breakdown.unseen : breakdown.unrecorded);
  for (const CostLine& line : of_view(breakdown.exact, page.view)) {
    const bool is_in_second_table =
        merged && breakdown.samples_in_regions && !line.count && line.self->sum == 0;
    if (!is_in_second_table) table.add(line);
  }
  if (merged) add_rest("(not sampled: off the processor, or too brief)", breakdown.unsampled);
  return "\n" + joined_lines(table.finish(of_view(page.exact, page.view)));
}

std::string sampled_table(const Breakdown& breakdown, ProfileView view, const ProfilePage& page,
                          const Style& style) {
  Table table(breakdown, *breakdown.sampled, view, style);
  for (const CostLine& line : of_view(*breakdown.sampled, view)) table.add(line);
  return "\n" + joined_lines(table.finish(of_view(page.sampled, view)));
}

std::string hottest_lines(const Breakdown& breakdown, const Style& style) {
  constexpr std::size_t kShown = 8;
  Table table(breakdown, *breakdown.sampled, ProfileView::lines, style);
  std::size_t shown = 0;
  for (const CostLine& line : breakdown.sampled->sites) {
    if (line.function.line == 0 || line.self->sum == 0) continue;
    table.add(line);
    if (++shown == kShown) break;
  }
  return shown == 0 ? "" : "\n" + joined_lines(table.finish(0));
}

std::string tables(const Breakdown& breakdown, const ProfilePage& page, const Style& style) {
  const auto exact = [&] { return exact_table(breakdown, page, style); };
  const auto sampled = [&] { return sampled_table(breakdown, page.view, page, style); };
  if (page.view == ProfileView::lines) return breakdown.sampled ? sampled() : "\nNo samples.\n";
  if (!breakdown.has_stacks) return exact() + (breakdown.sampled ? sampled() : "");
  if (page.view == ProfileView::sites) return exact();
  if (page.view == ProfileView::tree) {
    return sampled() + (breakdown.exact.tree.empty() ? "" : exact());
  }
  return exact() + (breakdown.samples_in_regions ? sampled() : "") +
         hottest_lines(breakdown, style);
}

}  // namespace

std::string amount_text(const Breakdown& breakdown, double value) {
  if (!breakdown.metric.empty()) return number_text(value);
  return value < static_cast<double>(kMaxTime) ? duration_text(std::llround(value))
                                               : fmt::format("{:.3g} s", value / 1e9);
}

std::string profile_head(const Breakdown& breakdown, const Style& style) {
  Lines head{title(breakdown)};
  for (const Warning& warning : breakdown.warnings) {
    if (warning.serious) head.push_back(wrapped(warning.text, style(Ink::red, "! ")));
  }
  return joined_lines(head);
}

std::string profile_text(const Breakdown& breakdown, const ProfilePage& page, const Style& style) {
  std::string text = profile_head(breakdown, style) + tables(breakdown, page, style);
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
