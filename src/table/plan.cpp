#include "table/plan.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>
#include <unistd.h>

#include "store/work_folder.h"

namespace parallax::table {
namespace {

std::string three_digits(double value) {
  if (value == std::round(value) && std::abs(value) < 1e6) return fmt::format("{:.0f}", value);
  return std::abs(value) >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

/// `names[first]` is the unit itself.
std::string scaled(double value, double base, std::span<const char* const> names,
                   std::size_t first) {
  std::size_t index = first;
  for (; std::abs(value) >= base - 0.5 && index + 1 < names.size(); ++index) value /= base;
  for (; value != 0 && std::abs(value) < 0.9995 && index > 0; --index) value *= base;
  return (std::abs(value) < 1e6 ? three_digits(value) : fmt::format("{:.3g}", value)) +
         names[index];
}

class TimeCursor final : public Cursor {
 public:
  TimeCursor(Span window, std::size_t count) : window_(window), count_(count) {}
  bool next(Batch& batch) override {
    const double width = static_cast<double>(window_.length()) / static_cast<double>(count_);
    batch.add(window_.begin, kUnknown);
    for (std::size_t bin = 1; bin <= count_; ++bin) {
      const Nanos end = window_.begin + std::llround(width * static_cast<double>(bin));
      if (end == batch.reached()) continue;
      batch.add(end, seconds(window_.begin) + width * (static_cast<double>(bin) - 0.5) / 1e9);
    }
    batch.close();
    return false;
  }

 private:
  Span window_;
  std::size_t count_;
};

}  // namespace

std::string unit_name(const Unit& unit) {
  if (unit.is_plain()) return unit.is_fraction ? "fraction" : unit.symbol;
  std::string above;
  std::string below;
  for (const auto& [symbol, power] : {std::pair("B", unit.bytes), std::pair("s", unit.seconds)}) {
    if (power == 0) continue;
    std::string& side = power > 0 ? above : below;
    side += fmt::format("{}{}", side.empty() ? "" : " ", symbol);
    if (std::abs(power) > 1) side += fmt::format("^{}", std::abs(power));
  }
  return below.empty() ? above : above + "/" + below;
}

std::string value_text(double value, const Unit& unit) {
  constexpr std::array kTimes = {" ns", " us", " ms", " s"};
  constexpr std::array kSizes = {" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
  constexpr std::array kCounts = {"", " k", " M", " G", " T", " P"};
  constexpr double kFirstShortened = 1e5;
  if (!std::isfinite(value)) return "?";
  if (unit.is_fraction) return fmt::format("{:.1f}%", 100 * value);
  if (unit.symbol == "%") return fmt::format("{:.2f}%", value);
  if (value == 0) return "0";
  if (unit.seconds == 1 && unit.bytes == 0) return scaled(value, 1000, kTimes, 3);
  if (unit.is_binary()) return scaled(value, 1024, kSizes, 0) + (unit.seconds == 0 ? "" : "/s");
  const std::string number =
      std::abs(value) < kFirstShortened ? three_digits(value) : scaled(value, 1000, kCounts, 0);
  const std::string name = unit_name(unit);
  return name.empty() || name[0] == '/' ? number + name : number + " " + name;
}

Path scratch_folder(const Cache& cache) {
  std::error_code error;
  const bool is_usable =
      is_directory(cache.folder(), error) && access(cache.folder().c_str(), W_OK) == 0;
  return is_usable ? cache.folder() : temporary_folder();
}

void for_each_step(const Plan& plan, const std::function<StepVisitor(std::uint32_t)>& begin) {
  const Timeline& timeline = plan.timeline;
  Evaluator& evaluator = *plan.evaluator;
  evaluator.prepare(timeline.function, timeline.level, plan.question.window);
  for (std::uint32_t object = 0; object < evaluator.objects().count(timeline.level); ++object) {
    evaluator.for_each(timeline.function, evaluator.objects().first_thread(timeline.level, object),
                       plan.question.window, begin(object));
  }
}

void make_cells_unknown(Plan& plan) {
  plan.formula = [](const Sums&, const Sums&) { return kUnknown; };
}

std::size_t term_index(Question& question, Statistic statistic, FunctionPtr of,
                       FunctionPtr repeats) {
  const Term term{statistic, std::move(of), std::move(repeats)};
  const std::size_t index = std::ranges::find(question.terms, term) - question.terms.begin();
  if (index == question.terms.size()) question.terms.push_back(term);
  return index;
}

FunctionPtr having_name(FunctionPtr input, Naming name_of,
                        std::function<bool(const std::string&)> test) {
  return mapped(std::move(input),
                [name_of = std::move(name_of), test = std::move(test),
                 known = tsl::robin_map<std::int64_t, bool>()](double value) mutable {
                  constexpr std::size_t kMostKept = 1 << 16;
                  if (!(std::abs(value) < 0x1p63)) return false;
                  const auto key = static_cast<std::int64_t>(value);
                  if (const auto found = known.find(key); found != known.end())
                    return found->second;
                  if (known.size() == kMostKept) known.clear();
                  return known[key] = test(name_of(value));
                });
}

void cut_time(Span window, std::size_t count, Keying& keying, AxisPlan& axis) {
  const auto open = [window, count](const Place&, const std::vector<CursorPtr>&) {
    return std::make_unique<TimeCursor>(window, count);
  };
  keying = {
      .kind = Keying::Kind::bin,
      .function = define({.level = Level::run, .open = open}),
      .bins = even_bins(seconds(window.begin), seconds(window.end), static_cast<double>(count))};
  axis = {.name = "time", .unit = {.seconds = 1}};
}

}  // namespace parallax::table
