#include <fmt/format.h>

#include "import/text_lines.h"
#include "model/input/metric.h"
#include "model/input/text.h"
#include "store/words.h"

namespace parallax::model {
namespace {

struct Statement {
  std::string keyword;    ///< in lower case; empty for a blank line or a comment
  std::string_view rest;  ///< with the blanks that follow the keyword
};

Statement take_statement(std::string_view& text) {
  const std::size_t end = text.find('\n');
  const std::string_view line = trimmed(text.substr(0, end));
  text.remove_prefix(end == text.npos ? text.size() : end + 1);
  if (line.starts_with('#')) return {};
  const std::string_view word = line.substr(0, line.find_first_of(" \t("));
  return {plain_name(word), line.substr(word.size())};
}

class ExtrapReader {
 public:
  explicit ExtrapReader(const std::string& name) : name_(name), number_of_(study_) {}

  Study read(std::string_view text, const Naming& naming) {
    while (!text.empty()) {
      ++line_;
      const auto [keyword, rest] = take_statement(text);
      if (keyword == "parameter") {
        read_parameters(rest);
      } else if (keyword == "points") {
        read_points(rest);
      } else if (keyword == "metric" || keyword == "region") {
        end_block();
        (keyword == "metric" ? metric_ : region_) = trimmed(rest);
        if (keyword == "region") indent_ = rest.size() - region_.size();
      } else if (keyword == "data") {
        read_data(rest);
      } else if (!keyword.empty() && !study_.parameters.empty()) {
        fail("the line starts with " + quoted_start(keyword) +
             ", not with PARAMETER, POINTS, METRIC, REGION or DATA");
      }
    }
    end_block();
    if (blocks_.empty()) fail("the file has no DATA");
    study_.assign_roles(naming);
    take_metric(naming.metric);
    return std::move(study_);
  }

 private:
  struct Block {
    std::string metric;
    std::size_t indent = 0;
    MeasuredRegion region;
  };

  [[noreturn]] void fail(const std::string& cause) const { fail_at(name_, line_, cause); }

  void read_parameters(std::string_view rest) {
    if (!listed_.empty()) fail("PARAMETER must come before POINTS");
    for (const std::string& name : import::words_of(rest)) {
      if (std::ranges::count(study_.parameters, name) != 0)
        fail("two parameters are called " + quoted_start(name));
      study_.parameters.push_back(name);
      if (study_.parameters.size() > kMostParameters)
        fail(fmt::format("a model takes at most {} parameters", kMostParameters));
    }
  }

  std::vector<double> numbers_in(std::string_view text) const {
    std::vector<double> numbers;
    for (std::string word : import::words_of(text)) {
      if (word.ends_with(',') || word.ends_with(';')) word.pop_back();
      if (word.empty()) continue;
      const std::optional<double> number = parse_number(word);
      if (!number) {
        fail(quoted_start(word) + " is not a number" +
             (word.find(',') == word.npos
                  ? ""
                  : ". The format has decimal points, and blanks between numbers"));
      }
      numbers.push_back(*number);
    }
    return numbers;
  }

  void add_point(const Point& point) {
    if (point.size() != study_.parameters.size()) {
      fail(fmt::format("a point has {}, but there are {}", count_text(point.size(), "value"),
                       count_text(study_.parameters.size(), "parameter")));
    }
    for (const double value : point) {
      if (value < kLeastParameter || value > kMostParameter)
        fail(fmt::format("a parameter is {:g}, not above 0 and up to {:g}", value, kMostParameter));
    }
    listed_.push_back(number_of_(point));
  }

  void read_points(std::string_view rest) {
    if (study_.parameters.empty()) fail("POINTS must come after PARAMETER");
    if (!blocks_.empty()) fail("POINTS must come before DATA");
    if (rest.find('(') == rest.npos) {
      const std::vector<double> values = numbers_in(rest);
      if (study_.parameters.size() > 1) return add_point(values);
      for (const double value : values) add_point({value});
      return;
    }
    for (std::size_t start = 0; (start = rest.find_first_not_of(" \t,")) != rest.npos;) {
      const std::size_t end = rest.find(')');
      if (rest[start] != '(' || end == rest.npos) fail("each point must stand between ( and )");
      std::string inside(rest.substr(start + 1, end - start - 1));
      if (study_.parameters.size() > 1) std::ranges::replace(inside, ',', ' ');
      add_point(numbers_in(inside));
      rest.remove_prefix(end + 1);
    }
  }

  void read_data(std::string_view rest) {
    if (filled_ == listed_.size())
      fail("there are more DATA lines than the " + count_text(listed_.size(), "point"));
    if (filled_ == 0)
      blocks_.push_back({metric_, indent_, {region_, {}, Repeats(study_.points.size())}});
    const std::vector<double> values = numbers_in(rest);
    if (values.empty()) fail("DATA has no value");
    std::vector<double>& repeats = blocks_.back().region.repeats[listed_[filled_++]];
    for (const double value : values) {
      if (value < 0 || value > kMostValue)
        fail(fmt::format("a value is {:g}, not from 0 to {:g}", value, kMostValue));
      repeats.push_back(value);
    }
  }

  void end_block() {
    if (filled_ != 0 && filled_ != listed_.size()) {
      fail(fmt::format("the region {} has {} for {}", quoted_start(region_),
                       count_text(filled_, "DATA line"), count_text(listed_.size(), "point")));
    }
    filled_ = 0;
  }

  std::string choose_metric(const std::string& wanted) {
    std::vector<std::string> metrics;
    for (const Block& block : blocks_) {
      constexpr std::size_t kMostMetrics = 1000;
      if (std::ranges::count(metrics, block.metric) == 0) metrics.push_back(block.metric);
      if (metrics.size() > kMostMetrics)
        fail("there are over " + count_text(kMostMetrics, "metric"));
    }
    const std::string all = fmt::format("{}", fmt::join(metrics, ", "));
    auto chosen =
        std::ranges::find(metrics, wanted.empty() ? "time" : plain_name(wanted), plain_name);
    if (chosen != metrics.end() && !wanted.empty()) return *chosen;
    if (!wanted.empty())
      throw UsageError(fmt::format("there is no metric '{}'. The metrics are: {}", wanted, all));
    if (chosen == metrics.end()) chosen = std::ranges::find_if(metrics, is_time_metric);
    if (chosen == metrics.end()) chosen = metrics.begin();
    if (metrics.size() > 1)
      study_.notes.push_back(
          fmt::format("The metric is {}. --metric chooses among {}.", *chosen, all));
    return *chosen;
  }

  void take_metric(const std::string& wanted) {
    const std::string metric = choose_metric(wanted);
    if (is_counted_metric(metric)) study_.metric = metric;
    std::erase_if(blocks_, [&](const Block& block) { return block.metric != metric; });
    if (blocks_.size() > kMostRegions)
      fail("a model takes at most " + count_text(kMostRegions, "region"));
    const double unit = unit_of_heading(metric).value_or(1);
    for (Block& block : blocks_) {
      for (std::vector<double>& repeats : block.region.repeats) {
        for (double& value : repeats) value *= unit;
      }
    }
    std::map<std::string, std::size_t> numbers;
    for (std::size_t index = 0; index < blocks_.size(); ++index)
      numbers.emplace(blocks_[index].region.name, index);

    // A region's caller is named before "->", or is the last one that is indented less. Its time
    // may or may not include its callees'.
    std::vector<std::size_t> open, outermost;
    std::vector<std::optional<std::size_t>> callers;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      const Block& block = blocks_[index];
      while (!open.empty() && blocks_[open.back()].indent >= block.indent) open.pop_back();
      std::optional<std::size_t>& caller = callers.emplace_back();
      if (!open.empty()) caller = open.back();
      const auto named = numbers.find(block.region.name.substr(0, block.region.name.rfind("->")));
      if (named != numbers.end() && named->first != block.region.name) caller = named->second;
      open.push_back(index);
    }
    const auto sum_of = [this](std::size_t index) {
      double sum = 0;
      for (const std::vector<double>& repeats : blocks_[index].region.repeats) sum += repeats[0];
      return sum;
    };
    bool inclusive = true;
    for (std::size_t index = 0; index < blocks_.size(); ++index)
      inclusive &= !callers[index] || sum_of(index) <= 1.05 * sum_of(*callers[index]);
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      if (inclusive && callers[index]) {
        blocks_[*callers[index]].region.encloses = true;
      } else {
        outermost.push_back(index);
      }
    }
    for (Block& block : blocks_) study_.regions.push_back(std::move(block.region));
    derive_whole(study_, outermost);
  }

  const std::string& name_;
  std::size_t line_ = 0;
  Study study_;
  PointNumbers number_of_;
  std::vector<std::size_t> listed_;  ///< the points in the order of the DATA lines
  std::string metric_, region_;
  std::size_t indent_ = 0;
  std::size_t filled_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace

bool is_extrap(std::string_view text) {
  // A CSV's title may start with one of the keywords, but two of its rows will not.
  std::string first;
  while (!text.empty()) {
    const std::string keyword = take_statement(text).keyword;
    if (keyword != "parameter" && keyword != "points" && keyword != "data") continue;
    if (!first.empty() && keyword != first) return true;
    first = keyword;
  }
  return false;
}

Study parse_extrap(std::string_view text, const std::string& name, const Naming& naming) {
  return ExtrapReader(name).read(text, naming);
}

}  // namespace parallax::model
