#include "present/compare_tables.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/compare/explanation.h"
#include "store/words.h"

namespace parallax {
namespace {

using compare::Column;
using compare::Comparison;
using compare::Work;
using Cells = std::vector<std::string>;
using Number = std::optional<double>;

std::string with_digits(Number value, int digits) {
  return value ? fmt::format("{:.{}f}", *value, digits) : "-";
}

std::string as_time(Number value) {
  return value ? seconds_text(*value) : "-";
}

std::string as_amount(Number value) {
  return value ? compare::amount_text(*value) : "-";
}

std::string as_percent(Number value) {
  return value ? percent_text(*value) : "-";
}

/// A piece of code in the first and the last column.
struct CodeLine {
  std::string name;
  double lost = 0;
  std::string remark;
  std::array<std::optional<Work>, 2> work;
  std::array<Number, 2> balance, instruction_balance;
};

/// Times and balance in one table, and the counters in a second, to stay within a terminal's width.
Cells code_tables(const Comparison& comparison, const char* title,
                  const std::vector<CodeLine>& lines, const Style& style) {
  if (lines.empty()) return {};
  const bool change = comparison.scaling.scaling == compare::Scaling::change;
  std::vector<Cells> times{
      {style(Ink::bold, title), change ? "change" : "lost", "time, all threads", "balance", ""}};
  std::vector<Cells> counters{{style(Ink::bold, "  with counters"), "instructions", "their balance",
                               "IPC", "instr/us", "L2 miss/1000"}};
  for (const CodeLine& line : lines) {
    const auto both = [](const auto& text) { return text(0) + " → " + text(1); };
    const auto of_work = [&](Number (Work::*figure)() const, const auto& text) {
      return both([&](int side) {
        return text(line.work[side] ? ((*line.work[side]).*figure)() : std::nullopt);
      });
    };
    const auto digits = [](int count) {
      return [count](Number value) { return with_digits(value, count); };
    };
    const std::string number = fmt::format("{:3} ", times.size());
    times.push_back({number + fitted_name(line.name, 42),
                     comparison.lost ? compare::signed_seconds_text(line.lost) : "-",
                     both([&](int side) {
                       return as_time(line.work[side] ? Number(line.work[side]->time()) : Number());
                     }),
                     both([&](int side) { return as_percent(line.balance[side]); }),
                     style(Ink::green, line.remark)});
    if (std::ranges::none_of(line.work,
                             [](const auto& work) { return work && work->instructions(); }))
      continue;
    counters.push_back({number, of_work(&Work::instructions, as_amount),
                        both([&](int side) { return as_percent(line.instruction_balance[side]); }),
                        of_work(&Work::ipc, digits(2)),
                        of_work(&Work::instructions_per_microsecond, digits(0)),
                        of_work(&Work::misses_per_thousand, digits(2))});
  }
  Cells text = table_lines("lrrrl", times);
  if (counters.size() == 1) return text;
  for (std::string& line : table_lines("lrrrrr", counters)) text.push_back(std::move(line));
  return text;
}

template <class Code, class Describe>
std::vector<CodeLine> lines_of(const Comparison& comparison, const std::vector<Code>& code,
                               std::size_t most, Describe describe) {
  std::vector<CodeLine> lines;
  for (const Code& each : code) {
    CodeLine line;
    double weight = 0;
    for (const std::size_t side : {0, 1}) {
      const std::size_t column = side * (comparison.columns.size() - 1);
      if (!each.columns[column]) continue;
      const auto threads = static_cast<double>(comparison.columns[column].setting.threads);
      describe(each, *each.columns[column], threads, side, line);
      weight = std::max(
          weight, line.work[side]->time() / threads / comparison.columns[column].elapsed.mean);
    }
    const bool notable =
        weight > 0.01 || std::abs(line.lost) > 0.01 * comparison.columns.back().elapsed.mean;
    // Innocent code is listed last, but a reader wants to see it.
    if (notable && lines.size() < (line.remark.empty() ? most : most + 3)) lines.push_back(line);
  }
  return lines;
}

}  // namespace

std::span<const FactorRow> factor_rows() {
  using Shown = FactorRow::Shown;
  using Factors = compare::EfficiencyColumn;
  static constexpr auto kRows = std::to_array<FactorRow>({
      {"global", "Global efficiency", &Factors::global},
      {"parallel", "  Parallel efficiency", &Factors::parallel},
      {"load_balance", "    Load balance", &Factors::load_balance, Shown::with_ranks},
      {"communication", "    Communication", &Factors::communication, Shown::with_ranks},
      {"serialisation", "      Serialisation", &Factors::serialisation, Shown::with_ranks},
      {"transfer", "      Transfer", &Factors::transfer, Shown::with_ranks},
      {"mpi", "    MPI's part", &Factors::mpi, Shown::with_both},
      {"openmp", "    OpenMP's part", &Factors::openmp, Shown::with_both},
      {"openmp_serial", "      Serial sections", &Factors::openmp_serial, Shown::with_threads},
      {"openmp_load_balance", "      Thread balance", &Factors::openmp_load_balance,
       Shown::with_threads},
      {"openmp_overhead", "      Runtime overhead", &Factors::openmp_overhead, Shown::with_threads},
      {"computation", "  Computation", &Factors::computation},
      {"instructions", "    Instructions", &Factors::instructions},
      {"ipc", "    IPC", &Factors::ipc},
      {"frequency", "    Frequency", &Factors::frequency},
  });
  return kRows;
}

std::vector<FactorRow> shown_factors(const Comparison& comparison) {
  using Shown = FactorRow::Shown;
  using Factors = compare::EfficiencyColumn;
  const auto is_known = [&](Number Factors::*factor) {
    return std::ranges::any_of(comparison.columns, [factor](const Column& column) {
      return (column.efficiency.*factor).has_value();
    });
  };
  const bool ranks = std::ranges::any_of(
      comparison.columns, [](const Column& column) { return column.setting.ranks > 1; });
  const bool threads = is_known(&Factors::openmp_serial);
  std::vector<FactorRow> rows;
  for (FactorRow row : factor_rows()) {
    const bool weighs_work = row.value == &Factors::global || row.value == &Factors::computation ||
                             row.value == &Factors::instructions;
    if (!is_known(row.value) || (weighs_work && comparison.scaling.of_sizes) ||
        (row.shown == Shown::with_ranks && threads && !ranks) ||
        (row.shown == Shown::with_threads && !threads) ||
        (row.shown == Shown::with_both && !(threads && ranks)))
      continue;
    // Without the row of OpenMP's part, those under it move up a level.
    if (row.shown == Shown::with_threads && !ranks) row.title += 2;
    rows.push_back(row);
  }
  return rows;
}

Cells efficiency_columns(const Comparison& comparison, const Style& style) {
  std::vector<Cells> rows;
  const auto add = [&](const std::string& title,
                       const std::function<std::string(const Column&)>& cell) {
    Cells row{title};
    for (const Column& column : comparison.columns) row.push_back(cell(column));
    if (std::ranges::count(row, "-") + 1 < std::ssize(row)) rows.push_back(std::move(row));
  };
  add("", [&](const Column& column) { return style(Ink::bold, fitted(column.label, 24)); });
  add("Elapsed", [](const Column& column) { return as_time(column.elapsed.mean); });
  add("  95% interval", [](const Column& column) {
    const auto interval = column.elapsed.interval();
    return interval ? "± " + as_time(interval->high - column.elapsed.mean) : "-";
  });
  add("  Repeats", [](const Column& column) {
    return column.repeats.size() > 1 ? count_text(column.repeats.size()) : "-";
  });
  if (!comparison.scaling.of_sizes) {
    add(comparison.scaling.scaling == compare::Scaling::weak ? "Scaled speed-up" : "Speed-up",
        [](const Column& column) { return with_digits(column.speedup, 2); });
    add("  95% interval", [](const Column& column) {
      const auto& interval = column.speedup_interval;
      return interval ? fmt::format("{:.2f}-{:.2f}", interval->low, interval->high) : "-";
    });
  }
  for (const FactorRow& factor : shown_factors(comparison)) {
    add(factor.title, [&](const Column& column) -> std::string {
      const Number value = column.efficiency.*factor.value;
      if (!value) return "-";
      return style(*value >= 0.8   ? Ink::plain
                   : *value >= 0.6 ? Ink::yellow
                                   : Ink::red,
                   fmt::format("{:.1f}%", 100 * *value));
    });
  }
  add("Outside the window", [](const Column& column) {
    return column.outside_window > 0 ? as_time(column.outside_window) : "-";
  });
  add("L2 misses per 1000 instr.", [](const Column& column) {
    return with_digits(column.useful.value_or(Work()).misses_per_thousand(), 2);
  });
  add("Peak memory of a rank", [](const Column& column) {
    return column.peak_memory ? bytes_text(static_cast<std::uint64_t>(*column.peak_memory)) : "-";
  });
  return table_lines("l" + repeated("r", comparison.columns.size()), rows);
}

Cells compared_regions(const Comparison& comparison, const Style& style, bool all) {
  const auto describe = [&](const compare::ComparedRegion& region,
                            const compare::RegionFigures& figures, double threads, std::size_t side,
                            CodeLine& line) {
    line.name = region.label;
    line.lost = region.lost.sum();
    if (region.innocent && !comparison.within_noise())
      line.remark = comparison.direction() > 0 ? "innocent" : "as before";
    line.work[side] = figures.work;
    line.balance[side] = figures.balance(threads);
    line.instruction_balance[side] = figures.instruction_balance(threads);
  };
  return code_tables(comparison, "Regions",
                     lines_of(comparison, comparison.regions, all ? 40 : 6, describe), style);
}

Cells compared_functions(const Comparison& comparison, const Style& style, bool all) {
  const auto describe = [](const compare::ComparedFunction& function,
                           const compare::FunctionFigures& figures, double threads,
                           std::size_t side, CodeLine& line) {
    line.name = function.function.function;
    line.lost = function.lost;
    line.work[side] = figures.self;
    line.balance[side] = figures.balance(threads);
  };
  return code_tables(comparison,
                     comparison.sampled ? "Functions, own time (sampled)" : "Functions, own time",
                     lines_of(comparison, comparison.functions, all ? 40 : 5, describe), style);
}

}  // namespace parallax
