#include "import/mpip/report_file.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <span>

#include "import/text_lines.h"

namespace parallax::import::mpip {
namespace {

constexpr double kMaxRanks = 1 << 22;
constexpr double kMaxCount = 1e18;
constexpr double kSecond = 1e9;
constexpr double kMillisecond = 1e6;

std::string joined(std::span<const std::string_view> words) {
  return words.empty() ? std::string() : std::string(words.front().begin(), words.back().end());
}

class Parser {
 public:
  explicit Parser(const Path& path) : lines_(path) {}

  ReportFile parse(Progress& progress) {
    split_words(lines_.next().value_or(""), words_);
    if (words_.size() < 2 || words_[0] != "@" || !words_[1].starts_with("mpiP")) {
      lines_.fail("an mpiP report starts with '@ mpiP'");
    }
    for (std::uint64_t count = 1; const auto line = lines_.next(); ++count) {
      if (line->find_first_not_of('-') == std::string_view::npos) continue;
      report_.has_more = report_.complete;
      if (report_.has_more) break;
      if (line->starts_with("@---")) {
        start_section(trimmed(line->substr(4)));
      } else if (!lines_.unterminated()) {
        add_line(*line);
      }
      if (count % 65536 == 0) progress.show(lines_.fraction_read());
    }
    if (report_.longest_app == 0 || report_.ranks == 0) {
      lines_.fail("the report ends without any task's AppTime");
    }
    return std::move(report_);
  }

 private:
  struct Section {
    std::string_view title;
    void (Parser::*add_row)();
  };

  void start_section(std::string_view title) {
    static constexpr std::array<Section, 9> kSections = {{
        {"MPI Time (seconds)", &Parser::add_task},
        {"Task Time Statistics (seconds)", &Parser::add_task_statistic},
        {"Callsites", &Parser::add_frame},
        {"Aggregate Time (", &Parser::add_top_site},
        {"Callsite Time statistics (all, milliseconds)", &Parser::add_time},
        {"Callsite Time statistics (all callsites, milliseconds)", &Parser::add_concise_time},
        {"Callsite Message Sent statistics (all,", &Parser::add_bytes},
        {"Callsite I/O statistics (all,", &Parser::add_bytes},
        {"Callsite RMA statistics (all,", &Parser::add_bytes},
    }};
    const auto* section = std::ranges::find_if(
        kSections, [&](const Section& s) { return title.starts_with(s.title); });
    add_row_ = section == kSections.end() ? nullptr : section->add_row;
    columns_.clear();
    in_header_ = false;
    report_.complete = title.starts_with("End of Report");
  }

  void add_line(std::string_view line) {
    if (in_header_) return add_header_line(line);
    if (add_row_ == nullptr) return;
    split_words(line, words_);
    if (columns_.empty()) {
      columns_.assign(words_.begin(), words_.end());
    } else {
      (this->*add_row_)();
    }
  }

  void add_header_line(std::string_view line) {
    const std::size_t colon = line.find(':');
    if (!line.starts_with('@') || colon == std::string_view::npos) return;
    const std::string_view key = trimmed(line.substr(1, colon - 1));
    if (key == "Command") report_.command = trimmed(line.substr(colon + 1));
    if (key != "MPI Task Assignment") return;
    split_words(line.substr(colon + 1), words_);
    expect_rank(words_.empty() ? "" : words_[0], report_.hosts.size());
    report_.hosts.push_back(joined(std::span(words_).subspan(1)));
    report_.ranks = static_cast<Rank>(report_.hosts.size());
  }

  void expect_rank(std::string_view word, std::size_t expected) const {
    if (lines_.whole_number(word, "the task", kMaxRanks - 1) != expected) {
      lines_.fail(fmt::format("expected task {}, not {}", expected, word));
    }
  }

  /// The current row's word in the column of that name. Versions differ in their columns.
  std::string_view cell(std::string_view column) const {
    const auto found = std::ranges::find(columns_, column);
    if (found == columns_.end()) lines_.fail(fmt::format("the table has no column {}", column));
    if (words_.size() != columns_.size()) {
      lines_.fail(fmt::format("expected {} columns, not {}", columns_.size(), words_.size()));
    }
    return words_[found - columns_.begin()];
  }

  double amount(std::string_view column) const {
    return lines_.amount(cell(column), column, kMaxCount);
  }

  std::uint64_t count(std::string_view column) const {
    return lines_.whole_number(cell(column), column, kMaxCount);
  }

  Nanos checked(double nanos) const {
    if (nanos >= static_cast<double>(kMaxTime)) lines_.fail("a time is longer than 70 years");
    return std::llround(nanos);
  }

  Nanos time(std::string_view word, double unit) const {
    return checked(unit * lines_.amount(word, "the time", kMaxCount));
  }

  void add_task() {
    if (cell("Task") == "*") {
      if (report_.tasks.size() >= report_.hosts.size()) return;
      lines_.fail(fmt::format("the table has {} tasks, and the header {}", report_.tasks.size(),
                              report_.hosts.size()));
    }
    expect_rank(cell("Task"), report_.tasks.size());
    Task task{time(cell("AppTime"), kSecond), time(cell("MPITime"), kSecond)};
    // Both times have three digits. Where they are close, the share gives their difference better.
    const double share = amount("MPI%") / 100;
    const double by_share = share * static_cast<double>(task.app);
    if (share > 0.5 && std::abs(by_share - static_cast<double>(task.mpi)) < 0.02 * by_share) {
      task.mpi = checked(by_share);
    }
    report_.tasks.push_back(task);
    report_.ranks = std::max(report_.ranks, static_cast<Rank>(report_.tasks.size()));
    report_.longest_app = std::max(report_.longest_app, task.app);
    report_.sum = {checked(static_cast<double>(report_.sum.app + task.app)),
                   checked(static_cast<double>(report_.sum.mpi + task.mpi))};
  }

  void add_task_statistic() {
    if (words_.size() < 3) lines_.fail("expected a name, AppTime and MPITime");
    if (words_[0] == "Max") report_.longest_app = time(words_[1], kSecond);
    if (words_[0] == "Mean") mean_app_ = time(words_[1], kSecond);
    if (words_[0] != "Aggregate") return;
    report_.sum = {time(words_[1], kSecond), time(words_[2], kSecond)};
    // The concise report names its number of tasks nowhere.
    const double ranks = static_cast<double>(report_.sum.app) / static_cast<double>(mean_app_);
    if (mean_app_ == 0 || ranks < 0.5 || ranks > 1 << 18 || !report_.tasks.empty()) {
      lines_.fail("Aggregate divided by Mean is no plausible number of tasks");
    }
    report_.ranks = static_cast<Rank>(std::lround(ranks));
  }

  /// ID LEVEL FILE LINE FUNCTION, or an address for FILE LINE. Level 0 ends with the MPI call.
  /// Files and functions may have blanks in their names.
  void add_frame() {
    constexpr std::size_t kMaxDepth = 1000;
    if (words_.size() < 3) lines_.fail("expected ID, Lev, File/Address, Line and Parent_Funct");
    std::vector<Frame>& stack = report_.stacks[lines_.whole_number(words_[0], "ID", kMaxCount)];
    const std::uint64_t level = lines_.whole_number(words_[1], "Lev", kMaxDepth);
    if (level != stack.size()) lines_.fail(fmt::format("expected level {}", stack.size()));
    std::span<const std::string_view> rest = std::span(words_).subspan(2);
    if (level == 0 && rest.size() > 1) rest = rest.first(rest.size() - 1);
    const auto line = std::find_if(rest.begin() + 1, rest.end(), [](std::string_view word) {
      return word.size() < 10 && parse_digits(word);
    });
    Frame& frame = stack.emplace_back();
    if (rest.front().starts_with("0x") && (line == rest.end() || line != rest.begin() + 1)) {
      frame = {{joined(rest.subspan(1))}, std::string(rest.front())};
    } else if (line != rest.end()) {
      frame.location = {joined({line + 1, rest.end()}), joined({rest.begin(), line}),
                        static_cast<std::uint32_t>(*parse_digits(*line))};
    } else {
      frame.location.function = joined(rest.subspan(1));
    }
    for (std::string* name : {&frame.location.function, &frame.location.file}) {
      if (*name == "[unknown]") name->clear();
    }
  }

  CallSite& site() { return report_.sites[{std::string(words_[0]), count("Site")}]; }

  void add_top_site() {
    Overall& overall = site().overall.emplace();
    overall.time = time(cell("Time"), kMillisecond);
    if (std::ranges::count(columns_, "Count") != 0) overall.count = count("Count");
  }

  void add_concise_time() {
    std::optional<Overall>& overall = site().overall;
    overall = {overall ? overall->count : std::nullopt,
               checked(amount("Tasks") * amount("Mean") * kMillisecond)};
  }

  Rank rank() const {
    if (report_.tasks.empty()) lines_.fail("the table of MPI Time should come before this one");
    return static_cast<Rank>(
        lines_.whole_number(cell("Rank"), "Rank", static_cast<double>(report_.tasks.size() - 1)));
  }

  /// Count times Mean, unless mpiP's option -n has rounded the digits of a short Mean away.
  Nanos row_time(Nanos all_mpi) const {
    const double by_mean = amount("Count") * amount("Mean") * kMillisecond;
    const double hundredth = static_cast<double>(all_mpi) / 1e4;
    const double by_share = lines_.number(cell("MPI%"), "MPI%") * 100 * hundredth;
    const bool rounded_away = amount("Mean") < 0.05 && by_share >= 0 &&
                              std::abs(by_mean - by_share) > 0.02 * by_share + hundredth &&
                              std::abs(by_mean - by_share) <= amount("Count") * 510;
    return checked(rounded_away ? by_share : by_mean);
  }

  void add_time() {
    CallSite& calls = site();
    if (cell("Rank") == "*") {
      calls.overall = {count("Count"), row_time(report_.sum.mpi)};
      if (calls.listed_count > count("Count")) lines_.fail("the rows above add up to more calls");
      return;
    }
    const Rank own = rank();
    const Nanos time = row_time(report_.tasks[own].mpi);
    all_rows_ = checked(static_cast<double>(all_rows_ + time));  // so that no sum can overflow
    calls.listed_count += count("Count");
    calls.listed_time += time;
    calls.times.push_back({own, count("Count"), static_cast<std::uint64_t>(time)});
  }

  void add_bytes() {
    if (cell("Rank") == "*") return;
    site().bytes.push_back({rank(), count("Count"), static_cast<std::uint64_t>(amount("Sum"))});
  }

  TextLines lines_;
  ReportFile report_;
  bool in_header_ = true;
  void (Parser::*add_row_)() = nullptr;
  std::vector<std::string> columns_;
  std::vector<std::string_view> words_;
  Nanos mean_app_ = 0;
  Nanos all_rows_ = 0;
};

}  // namespace

ReportFile read_report_file(const Path& path, Progress& progress) {
  return Parser(path).parse(progress);
}

}  // namespace parallax::import::mpip
