#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "model/input/cells.h"
#include "model/input/metric.h"
#include "model/input/text.h"
#include "store/typed_text.h"
#include "store/words.h"

namespace parallax::model {
namespace {

struct Header {
  Study columns;  ///< its parameters are the headings
  std::vector<std::size_t> times;
  std::optional<std::size_t> region;

  int known() const { return !times.empty() + !!columns.size + !!columns.processes; }
};

Header header_of(const std::vector<std::string>& cells, const Naming& naming) {
  Header header{{cells}};
  const auto has = [&](const std::string& name) {
    return std::ranges::count(cells, plain_name(name), plain_name) != 0 ? name : "";
  };
  header.columns.assign_roles({has(naming.size), has(naming.processes)});
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::string name = plain_name(cells[index]);
    if (index == header.columns.size || index == header.columns.processes) continue;
    if (name == "region") header.region = index;
    if (naming.metric.empty() ? unit_of_heading(cells[index]).has_value()
                              : name == plain_name(naming.metric))
      header.times.push_back(index);
  }
  const auto is_seconds = [&](std::size_t index) { return plain_name(cells[index]) == "seconds"; };
  if (std::ranges::any_of(header.times, is_seconds))
    std::erase_if(header.times, std::not_fn(is_seconds));
  return header;
}

class CsvReader {
 public:
  CsvReader(std::string_view text, const std::string& name, const Naming& naming)
      : name_(name), rows_(text, ','), number_of_(study_) {
    find_header(text, naming);
    check_header(naming);
    choose_marks();
  }

  Study read() {
    std::vector<std::string> cells;
    while (rows_.next(cells)) {
      if (is_data(cells)) read_row(cells);
    }
    if (study_.points.empty()) throw Error(name_ + " has no timings below its header");
    if (!skipped_.empty()) {
      study_.warnings.push_back(
          {fmt::format("{}: {} without a timing left out, from line {}.", name_,
                       count_text(skipped_.size(), "row"), skipped_.front())});
    }
    if (header_.region) {
      std::vector<std::size_t> all(study_.regions.size());
      std::iota(all.begin(), all.end(), 0);
      derive_whole(study_, all);
    }
    return std::move(study_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const { fail_at(name_, rows_.line(), cause); }
  const std::vector<std::string>& headings() const { return header_.columns.parameters; }

  /// The row that names most of the columns, with the separator that makes it so. A title may name
  /// some too, but no numbers follow it.
  void find_header(std::string_view text, const Naming& naming) {
    constexpr std::size_t kMostTitleRows = 100;
    std::pair<bool, int> best;
    for (const char separator : {',', ';', '\t', '|', ' '}) {
      CsvRows rows(text, separator);
      std::vector<std::string> cells;
      for (std::size_t row = 0; row < kMostTitleRows && rows.next(cells); ++row) {
        if (separator == ' ' && !cells.empty() && cells.front() == "#") cells.erase(cells.begin());
        Header header = header_of(cells, naming);
        if (header.known() < 1 || std::pair(true, header.known()) <= best) continue;
        CsvRows ahead = rows;
        const auto lacks_digits = [](const std::string& cell) {
          return cell.find_first_of("0123456789") == std::string::npos;
        };
        for (int skipped = 0; skipped < 3 && ahead.next(cells); ++skipped) {
          if (!std::ranges::all_of(cells, lacks_digits)) break;
        }
        const auto is_number = [](const std::string& cell) {
          return parse_cell(cell, '.') || parse_cell(cell, ',');
        };
        const std::pair merit(
            header.known() == 3 && cells.size() == header.columns.parameters.size()
                ? true
                : std::ranges::count_if(cells, is_number) > 1,
            header.known());
        if (merit <= best) continue;
        best = merit;
        header_ = std::move(header);
        rows_ = rows;
      }
    }
    if (best.second == 0) {
      throw Error(name_ +
                  " is not a run, nor in Extra-P's format, nor a CSV with a header such as "
                  "n,p,seconds");
    }
  }

  void check_header(const Naming& naming) {
    const Study& columns = header_.columns;
    const std::string all =
        printable(fmt::format("{}", fmt::join(headings(), ", ")).substr(0, 200));
    if (header_.times.size() != 1) {
      fail(fmt::format("{} among the columns {}. Call one 'seconds', or name it with --metric",
                       header_.times.empty() ? "no time is" : "several times are", all));
    }
    header_.columns.assign_roles(naming);
    std::vector<std::string> unused;
    for (std::size_t index = 0; index < headings().size(); ++index) {
      if (index == columns.size || index == columns.processes) {
        if (std::ranges::count(headings(), headings()[index]) > 1)
          fail("two columns are called " + quoted_start(headings()[index]));
      } else if (index != header_.times[0] && index != header_.region &&
                 !headings()[index].empty()) {
        unused.push_back(headings()[index]);
      }
    }
    // A parameter under an unknown name would make different runs pass for repeats.
    if (header_.known() == 1 || (header_.known() == 2 && !unused.empty())) {
      fail(fmt::format("no column '{}' is among {}. Add it, or name it with {}",
                       columns.size ? "p" : "n", all, columns.size ? "--ranks" : "--size"));
    }
    if (!unused.empty())
      study_.notes.push_back(fmt::format("Columns not used: {}.", fmt::join(unused, ", ")));
    for (const auto& [column, role, name] : {std::tuple(columns.size, &Study::size, "n"),
                                             {columns.processes, &Study::processes, "p"}}) {
      if (!column) continue;
      study_.*role = parameter_columns_.size();
      study_.parameters.emplace_back(name);
      parameter_columns_.push_back(*column);
    }
    const std::string& metric = headings()[header_.times[0]];
    unit_ = unit_of_heading(metric).value_or(1);
    if (is_counted_metric(metric)) study_.metric = metric;
  }

  /// Without its unit, and the seconds in that.
  std::pair<std::string_view, double> split_unit(std::string_view cell) const {
    const std::size_t end = cell.find_last_of("0123456789") + 1;
    const std::optional<double> unit = seconds_in(trimmed(cell.substr(end)));
    return unit ? std::pair(cell.substr(0, end), *unit) : std::pair(cell, unit_);
  }

  /// "1,234" means what the other cells show, the times first. Failing that, the separator tells.
  void choose_marks() {
    std::optional<char> of_times, of_others;
    std::array<bool, 2> used{};
    CsvRows rows = rows_;
    for (std::vector<std::string> cells; !of_times && rows.next(cells);) {
      cells.resize(headings().size());
      const std::string_view time = split_unit(cells[header_.times[0]]).first;
      of_times = decimal_mark_of(time);
      used[0] |= time.find('.') != time.npos && parse_cell(time, '.');
      used[1] |= time.find(',') != time.npos && parse_cell(time, ',');
      for (const std::size_t column : parameter_columns_) {
        if (!of_others) of_others = decimal_mark_of(cells[column]);
      }
    }
    mark_ = of_times ? of_times : of_others;
    if (mark_ || (used[0] && used[1])) return;
    if (used[1] && rows_.separator() == ';') mark_ = ',';
    if (used[0] || (!used[1] && rows_.separator() == ',')) mark_ = '.';
  }

  double number_in(std::string_view cell, std::size_t column) const {
    const std::optional<double> with_point = parse_cell(cell, '.');
    const std::optional<double> with_comma = parse_cell(cell, ',');
    const std::string start = quoted_start(headings()[column]) + " is " + quoted_start(cell);
    if (!with_point && !with_comma) fail(start + ", not a number");
    if (!with_point || !with_comma || with_point == with_comma)
      return with_point ? *with_point : *with_comma;
    if (mark_) return mark_ == '.' ? *with_point : *with_comma;
    // No size or number of processes has three decimals.
    if (column != header_.times[0]) return std::max(*with_point, *with_comma);
    fail(
        fmt::format("{}, which may mean {} or {}. Save it without marks between thousands, and "
                    "with decimal points",
                    start, number_text(*with_point), number_text(*with_comma)));
  }

  /// Notes, totals and repeated headers have no digit first in any parameter's cell.
  bool is_data(std::vector<std::string>& cells) {
    if (cells.empty() || cells.front().starts_with('#')) return false;
    const std::size_t filled = cells.size();
    cells.resize(std::max(filled, headings().size()));
    const auto starts_with_digit = [&](std::size_t column) {
      // Full-width digits count too, so that they are refused and not skipped.
      return cells[column].find_first_of("0123456789\xEF") < 2;
    };
    const bool has_point = std::ranges::any_of(parameter_columns_, starts_with_digit);
    constexpr std::array kMissing{"", "na"};
    if (has_point && filled > headings().size()) {
      fail(fmt::format("the row has {} cells, and the header {}. Are decimal commas not quoted?",
                       filled, headings().size()));
    }
    const std::size_t time = header_.times[0];
    if (has_point &&
        (starts_with_digit(time) || std::ranges::count(kMissing, plain_name(cells[time])) == 0))
      return true;
    const std::optional<double> unit = unit_of_heading("time " + cells[header_.times[0]]);
    if (study_.points.empty() && !has_point && unit && !cells[header_.times[0]].empty()) {
      unit_ = *unit;  // a row of units
    } else if (cells != headings()) {
      skipped_.push_back(rows_.line());
    }
    return false;
  }

  void read_row(const std::vector<std::string>& cells) {
    Point point;
    for (const std::size_t column : parameter_columns_) {
      const double value = point.emplace_back(number_in(cells[column], column));
      const bool counts = column == header_.columns.processes;
      if (value < kLeastParameter || value > kMostParameter ||
          (counts && value != std::floor(value))) {
        fail(fmt::format("{} is {}, not a {}number above 0 and up to {:g}",
                         quoted_start(headings()[column]), quoted_start(cells[column]),
                         counts ? "whole " : "", kMostParameter));
      }
    }
    const std::size_t column = header_.times[0];
    const auto [digits, unit] = split_unit(cells[column]);
    const double time = number_in(digits, column) * unit;
    if (time < (header_.region ? 0 : 1 / kMostValue) || time > kMostValue)
      fail("the time is " + quoted_start(cells[column]) + ", which no run takes");
    Repeats& repeats = header_.region ? region_called(cells[*header_.region]) : study_.whole;
    const std::size_t number = number_of_(point);
    repeats.resize(study_.points.size());
    repeats[number].push_back(time);
  }

  Repeats& region_called(const std::string& name) {
    constexpr std::size_t kMostCells = 2'000'000;
    const auto [entry, is_new] = regions_.try_emplace(name, regions_.size());
    if (is_new) study_.regions.push_back({name});
    if (regions_.size() > kMostRegions || regions_.size() * study_.points.size() > kMostCells) {
      fail(fmt::format("a model takes at most {} regions, and {} regions times points",
                       count_text(kMostRegions), count_text(kMostCells)));
    }
    return study_.regions[entry->second].repeats;
  }

  const std::string& name_;
  CsvRows rows_;
  Header header_;
  std::vector<std::size_t> parameter_columns_;
  double unit_ = 1;
  std::optional<char> mark_;
  Study study_;
  PointNumbers number_of_;
  std::map<std::string, std::size_t> regions_;
  std::vector<std::size_t> skipped_;
};

}  // namespace

Study parse_csv(std::string_view text, const std::string& name, const Naming& naming) {
  return CsvReader(text, name, naming).read();
}

}  // namespace parallax::model
