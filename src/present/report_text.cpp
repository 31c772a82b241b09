#include "present/report_text.h"

#include <fmt/format.h>

#include "present/diagnosis_text.h"
#include "present/report_pictures.h"
#include "present/resources_text.h"
#include "present/run_title.h"
#include "store/words.h"

namespace parallax {
namespace {

using Lines = std::vector<std::string>;
using Rows = std::vector<std::vector<std::string>>;

std::string title(const Report& report) {
  std::string text = run_title(*report.run, report.threads);
  if (report.hosts != 0) text += " on " + count_text(report.hosts, "host");
  if (report.run->unrecorded.time) return text;
  return fmt::format("{}, {} {}", text, duration_text(report.window.span.length()),
                     report.window.description);
}

Lines efficiency_tree(const Efficiency& efficiency, const Style& style) {
  Rows rows;
  const auto add = [&](const char* name, std::optional<double> value, const char* meaning) {
    if (!value) return;
    const Ink ink = *value >= 0.8 ? Ink::green : *value >= 0.6 ? Ink::yellow : Ink::red;
    rows.push_back({rows.empty() ? style(Ink::bold, name) : name, percent_text(*value),
                    style(ink, bar(*value, 20)), style(Ink::faint, meaning)});
  };
  add("Parallel efficiency", efficiency.parallel, "share of all time spent computing");
  add("  Load balance", efficiency.load_balance, "how evenly the computing is shared");
  add("  Communication", efficiency.communication, "share of the busiest rank's time computing");
  add("    Serialisation", efficiency.serialisation, "falls when ranks take turns waiting");
  add("    Transfer", efficiency.transfer, "falls when messages take long to travel");
  return table_lines("lrll", rows);
}

/// The costliest MPI entries that took any time in the window.
std::vector<CallTotal> top_mpi(const Run& run, const std::vector<CallTotal>& totals,
                               std::size_t shown) {
  std::vector<CallTotal> top;
  for (const CallTotal& calls : totals) {
    if (top.size() == shown || calls.time == 0) break;
    if (run.regions[calls.region].activity == Activity::mpi) top.push_back(calls);
  }
  return top;
}

std::string share_of_all_time(const Report& report, Nanos time) {
  return percent_text(static_cast<double>(time) / static_cast<double>(report.window.span.length()) /
                      static_cast<double>(std::max<std::size_t>(1, report.threads)));
}

Lines call_tables(const Report& report, const Style& style, std::size_t shown) {
  const Run& run = *report.run;
  Rows rows;
  const auto add = [&](const CallTotal& calls, const std::string& last) {
    rows.push_back({"  " + fitted(run.regions[calls.region].name, 22), duration_text(calls.time),
                    share_of_all_time(report, calls.time),
                    calls.count_known(run) ? count_text(calls.count) : "-", last});
  };
  const std::vector<CallTotal> functions = top_mpi(run, report.profile.functions, shown);
  if (functions.empty()) return {};
  rows.push_back({style(Ink::bold, "MPI calls"), "time", "share", "calls", "most on"});
  for (const CallTotal& calls : functions) {
    std::string remark = calls.pooled ? "-"
                                      : fmt::format("rank {}: {}", calls.rank_with_most,
                                                    duration_text(calls.most_time));
    if (calls.failed_polls != 0) remark += "; " + count_text(calls.failed_polls, "failed poll");
    add(calls, remark);
  }
  const std::vector<CallTotal> sites = top_mpi(run, report.profile.sites, shown);
  if (std::ranges::any_of(sites,
                          [](const CallTotal& calls) { return calls.site != kUnknownSite; })) {
    rows.emplace_back();
    rows.push_back({style(Ink::bold, "Call sites"), "time", "share", "calls", "called from"});
    for (const CallTotal& calls : sites) {
      const Site& site = run.sites[calls.site];
      const bool name_alone = site.line == 0 && !site.function.empty();
      add(calls, fitted(name_alone ? site.function : site_text(site), 52));
    }
    if (std::ranges::any_of(sites, [&](const CallTotal& calls) {
          return run.sites[calls.site].line == 0 && !run.sites[calls.site].module.empty();
        })) {
      Lines lines = table_lines("lrrrl", rows);
      lines.push_back(style(Ink::faint, "  Compile with -g to see source lines."));
      return lines;
    }
  }
  return table_lines("lrrrl", rows);
}

std::string messages_text(const Report& report) {
  if (report.run->unrecorded.sends) return "unknown";
  const Volume& total = report.profile.traffic.total;
  const std::string unmatched = !report.unmatched ? "unmatched unknown"
                                : *report.unmatched == 0
                                    ? "all matched"
                                    : count_text(*report.unmatched) + " unmatched";
  return fmt::format("{} sent, {}, {}", count_text(total.count), bytes_text(total.bytes),
                     unmatched);
}

std::string memory_text(const std::optional<PeakMemory>& memory) {
  if (!memory) return "unknown";
  return fmt::format("{} on rank {}; {} for all ranks", bytes_text(memory->most),
                     memory->rank_with_most, bytes_text(memory->total));
}

std::string cost_text(const Report& report) {
  if (!report.cost) return "unknown";
  return fmt::format("about {} of the time ({} a rank) for {}; {} on disk",
                     percent_text(report.cost->share), duration_text(report.cost->per_rank),
                     count_text(report.cost->calls, "call"), bytes_text(report.run->bytes));
}

std::string counters_text(const CounterTotals& counters) {
  std::vector<std::string> known;
  if (counters.instructions) known.push_back(count_text(*counters.instructions, "instruction"));
  if (counters.instructions_per_cycle) {
    known.push_back(fmt::format("{:.2f} a cycle", *counters.instructions_per_cycle));
  } else if (counters.cycles) {
    known.push_back(count_text(*counters.cycles, "cycle"));
  }
  if (counters.l2_misses) known.push_back(count_text(*counters.l2_misses) + " L2 cache misses");
  return fmt::format("{}", fmt::join(known, ", "));
}

Lines footer(const Report& report) {
  Rows rows{{"Messages", messages_text(report)},
            {"Peak memory", memory_text(report.memory)},
            {"Recorder's cost", cost_text(report)}};
  const std::string counters = counters_text(report.counters);
  if (!counters.empty()) rows.insert(rows.begin() + 1, {"While computing", counters});
  const Rows resources = resource_rows(report);
  rows.insert(rows.end() - 2, resources.begin(), resources.end());
  const Rows diagnosis = diagnosis_rows(report);
  rows.insert(rows.begin(), diagnosis.begin(), diagnosis.end());
  const Span run = report.run->span;
  const Span window = report.window.span;
  if (window != run) {
    rows.push_back({"Outside the window", fmt::format("{} before it, {} after it",
                                                      duration_text(window.begin - run.begin),
                                                      duration_text(run.end - window.end))});
  }
  return table_lines("ll", rows);
}

/// A path as it must be typed in a shell.
std::string shell_word(const std::string& path) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,=@:";
  if (path.find_first_not_of(kPlain) == std::string::npos) return path;
  std::string word = "'";
  for (const char letter : printable(path))
    word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

}  // namespace

std::string report_text(const Report& report, const Style& style, bool all) {
  Lines head{title(report), style(Ink::bold, wrapped(report.verdict))};
  for (const Warning& warning : report.warnings) {
    if (warning.serious) head.push_back(wrapped(warning.text, style(Ink::red, "! ")));
  }
  const Traffic& traffic = report.profile.traffic;
  std::string text;
  for (const Lines& section :
       {head, finding_lines(report, style, all), efficiency_tree(report.efficiency, style),
        rank_bars(report, style), region_table(report, style, all),
        hot_code_table(report, style, all), all ? counter_table(report, style) : Lines(),
        all ? wait_table(report, style) : Lines(),
        call_tables(report, style, all || !report.diagnosis ? 5 : 3),
        report.run->unrecorded.sends
            ? Lines()
            : side_by_side(size_histogram(traffic, style),
                           matrix_picture(traffic, report.run->ranks(), style)),
        footer(report)}) {
    if (!section.empty()) text += (text.empty() ? "" : "\n") + joined_lines(section);
  }
  return text;
}

std::string summary_text(const Report& report, const Style& style) {
  const Run& run = *report.run;
  const Efficiency& efficiency = report.efficiency;
  std::vector<std::string> calls;
  for (const CallTotal& top : top_mpi(run, report.profile.functions, 3)) {
    calls.push_back(printable(run.regions[top.region].name) + " " +
                    share_of_all_time(report, top.time));
  }
  const bool has_caveat = !report.warnings.empty() && report.warnings.front().serious;
  const Lines lines{
      title(report),
      efficiency.parallel
          ? fmt::format("parallel efficiency {} (load balance {}, communication {})",
                        percent_text(*efficiency.parallel), percent_text(*efficiency.load_balance),
                        percent_text(*efficiency.communication))
          : printable(report.verdict),
      calls.empty() ? "no time in MPI calls" : fmt::format("time in {}", fmt::join(calls, ", ")),
      has_caveat ? style(Ink::red, printable(report.warnings.front().text))
                 : "recording cost " + cost_text(report),
      "details: parallax report " + shell_word(run.path.string())};
  std::string text;
  for (const std::string& line : lines) text += style(Ink::faint, "parallax: ") + line + "\n";
  return text;
}

}  // namespace parallax
