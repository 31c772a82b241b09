#include "import/tau/profile_file.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "import/text_lines.h"

namespace parallax::import::tau {
namespace {

constexpr double kMaxRows = 1e7;
constexpr double kMaxCount = 1e18;
/// About three years, for all of a thread's timers together.
constexpr double kMaxMicroseconds = 1e14;
constexpr std::size_t kNotFound = std::string_view::npos;

std::string unescaped(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 5> kEntities = {
      {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}}};
  std::string plain;
  while (!text.empty()) {
    const auto* entity =
        std::ranges::find_if(kEntities, [&](const auto& e) { return text.starts_with(e.first); });
    plain += entity == kEntities.end() ? text.front() : entity->second;
    text.remove_prefix(entity == kEntities.end() ? 1 : entity->first.size());
  }
  return plain;
}

Metadata parse_metadata(std::string_view xml) {
  constexpr std::string_view kNameTag = "<name>";
  constexpr std::string_view kBetween = "</name><value>";
  Metadata metadata;
  for (std::size_t at = 0; (at = xml.find(kNameTag)) != kNotFound;) {
    xml.remove_prefix(at + kNameTag.size());
    const std::string_view name = xml.substr(0, xml.find('<'));
    xml.remove_prefix(name.size());
    if (!xml.starts_with(kBetween)) continue;
    xml.remove_prefix(kBetween.size());
    const std::string_view value = xml.substr(0, xml.find('<'));
    if (name == "Hostname") metadata.host = unescaped(value);
    if (name == "Executable") metadata.executable = unescaped(value);
    if (name == "Command Line") metadata.command = unescaped(value);
    if (name == "Starting Timestamp") metadata.started_us = parse_digits(value);
    if (name == "TAU_TRACK_MESSAGE") metadata.tracks_messages = value == "on";
    metadata.on_gpu |= name == "CUDA Stream" || name == "ROCM_GPU_ID";
  }
  return metadata;
}

class Parser {
 public:
  explicit Parser(const Path& path) : lines_(path) {}

  ProfileFile parse() {
    const std::uint64_t timers = read_header();
    file_.lacks_timers = !read_rows(timers, &Parser::add_timer);
    file_.cut_short = file_.lacks_timers || !read_rest(timers);
    return std::move(file_);
  }

 private:
  std::uint64_t read_header() {
    constexpr std::string_view kKind = "templated_functions";
    constexpr std::string_view kMetricMark = "_MULTI_";
    split_words(lines_.next().value_or(""), words_);
    if (words_.size() < 2 || !words_[1].starts_with(kKind)) {
      lines_.fail("a TAU profile starts with a line such as '22 templated_functions_MULTI_TIME'");
    }
    const std::uint64_t timers = lines_.whole_number(words_[0], "the number of timers", kMaxRows);
    std::string_view metric(words_[1].begin() + kKind.size(), words_.back().end());
    metric.remove_prefix(metric.starts_with(kMetricMark) ? kMetricMark.size()
                         : metric.empty()                ? 0
                                                         : 1);
    file_.metric = metric.empty() ? "TIME" : metric;
    file_.is_time = is_wall_clock(file_.metric);

    const std::string_view columns = lines_.next().value_or("");
    if (!columns.starts_with('#')) lines_.fail("expected '# Name Calls Subrs Excl Incl ...'");
    file_.metadata = parse_metadata(columns);
    return timers;
  }

  /// False if the file ends first.
  bool read_rows(std::uint64_t count, void (Parser::*add)(std::string_view)) {
    for (; count > 0; --count) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line) return false;
      try {
        (this->*add)(*line);
      } catch (const Error&) {
        if (lines_.unterminated()) return false;
        throw;
      }
    }
    return true;
  }

  bool read_rest(std::uint64_t timers) {
    std::optional<std::string_view> line = lines_.next();
    if (!line) return false;
    if (!line->ends_with("aggregates")) {
      if (lines_.unterminated()) return false;
      lines_.fail(fmt::format("expected '0 aggregates' after the header's {} timers", timers));
    }
    line = lines_.next();
    if (!line) return true;
    if (lines_.unterminated()) return false;
    split_words(*line, words_);
    if (words_.size() != 2 || words_[1] != "userevents") lines_.fail("expected 'N userevents'");
    const std::uint64_t events = lines_.whole_number(words_[0], "the number of events", kMaxRows);
    line = lines_.next();
    if (!line) return events == 0;
    if (!line->starts_with('#')) lines_.fail("expected '# eventname numevents max min ...'");
    if (!read_rows(events, &Parser::add_event)) return false;
    if (lines_.next()) lines_.fail(fmt::format("more follows the {} user events", events));
    return true;
  }

  /// Leaves the numbers after the name in `words_`. Quotes within a name are not escaped.
  std::string split_row(std::string_view line, const char* expected) {
    const std::size_t end = line.rfind('"');
    if (!line.starts_with('"') || end == 0) lines_.fail(expected);
    split_words(line.substr(end + 1), words_);
    if (words_.size() < 5) lines_.fail(expected);
    return std::string(trimmed(line.substr(1, end - 1)));
  }

  void add_timer(std::string_view line) {
    constexpr const char* kExpected =
        "expected a timer: \"NAME\" CALLS SUBRS EXCL INCL 0 GROUP=...";
    constexpr std::string_view kGroup = "GROUP=\"";
    Timer timer;
    if (const std::size_t at = line.rfind(kGroup); at != kNotFound && line.ends_with('"')) {
      timer.groups = line.substr(at + kGroup.size(), line.size() - at - kGroup.size() - 1);
      line = line.substr(0, at);
    } else if (lines_.unterminated()) {
      lines_.fail(kExpected);
    }
    timer.name = split_row(line, kExpected);
    timer.calls = lines_.whole_number(words_[0], "the number of calls", kMaxCount);
    timer.exclusive = value(words_[2], "the exclusive value");
    timer.inclusive = std::max(timer.exclusive, value(words_[3], "the inclusive value"));
    microseconds_ += file_.is_time ? static_cast<double>(timer.exclusive) / 1e3 : 0;
    if (microseconds_ > kMaxMicroseconds) {
      lines_.fail("the times add up to more than three years");
    }
    file_.timers.push_back(std::move(timer));
  }

  std::int64_t value(std::string_view word, const char* what) {
    const double number = lines_.number(word, what);
    // TAU's compensation for its own cost makes times negative, and counters wrap around.
    if (number < 0 || (!file_.is_time && (std::isnan(number) || number > kMaxCount))) {
      ++file_.impossible_values;
      return 0;
    }
    if (!file_.is_time) return std::llround(number);
    return std::llround(1e3 * lines_.amount(word, what, kMaxMicroseconds));
  }

  void add_event(std::string_view line) {
    EventSummary event{split_row(line, "expected an event: \"NAME\" COUNT MAX MIN MEAN SUMSQR")};
    event.count = lines_.whole_number(words_[0], "the number of events", kMaxCount);
    event.most = lines_.number(words_[1], "the maximum");
    event.least = lines_.number(words_[2], "the minimum");
    event.mean = lines_.number(words_[3], "the mean");
    event.sum_of_squares = lines_.number(words_[4], "the sum of squares");
    if (event.count == 0) return;
    if (std::isfinite(event.most + event.least + event.mean + event.sum_of_squares)) {
      file_.events.push_back(std::move(event));
    } else {
      ++file_.impossible_values;
    }
  }

  TextLines lines_;
  std::vector<std::string_view> words_;
  ProfileFile file_;
  double microseconds_ = 0;
};

}  // namespace

bool is_wall_clock(std::string_view metric) {
  constexpr std::array<std::string_view, 7> kNames = {"TIME",
                                                      "GET_TIME_OF_DAY",
                                                      "CLOCK_GET_TIME",
                                                      "P_WALL_CLOCK_TIME",
                                                      "TAU_MPI_WTIME",
                                                      "TAUGPU_TIME",
                                                      "Time"};
  return metric.ends_with("_TIMERS") || std::ranges::count(kNames, metric) != 0;
}

ProfileFile read_profile_file(const Path& path) {
  return Parser(path).parse();
}

}  // namespace parallax::import::tau
