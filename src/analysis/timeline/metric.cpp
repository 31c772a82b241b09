#include "analysis/timeline/metric.h"

#include <cmath>

#include "analysis/counter_line.h"
#include "analysis/timeline/bursts.h"

namespace parallax::timeline {
namespace {

constexpr double kClassesPerOctave = 8;
constexpr double kClassOfOne = 400;
constexpr double kLastClass = 1023;

class BurstMetric : public Metric {
 public:
  /// Without `counter` it is the burst's length.
  BurstMetric(const Run& run, Description description, std::optional<Counter> counter = {},
              std::optional<Counter> per = {})
      : run_(run), description_(std::move(description)), counter_(counter), per_(per) {}

  const Description& description() const override { return description_; }

  void for_each(const Thread& thread, Span window,
                const std::function<void(const Measure&)>& visit) const override {
    if (!thread.is_cpu) return;
    ChunkReader reader(run_);
    CounterLine line(run_, thread, reader);
    for_each_burst(run_, thread, window, [&](const Burst& burst) {
      Measure measure{burst.span, burst.polling, burst.region, seconds(burst.useful())};
      if (!counter_) return visit(measure);
      const CounterAmounts amounts = line.during(burst.span);
      const Nanos length = burst.span.length();
      const std::optional<std::uint64_t> amount = amounts.over(length, *counter_);
      const std::optional<std::uint64_t> per = per_ ? amounts.over(length, *per_) : 1;
      if (!amount || per.value_or(0) == 0) return;
      const double useful = static_cast<double>(burst.useful()) / static_cast<double>(length);
      measure.amount = useful * static_cast<double>(*amount);
      if (per_) measure.per = useful * static_cast<double>(*per);
      visit(measure);
    });
  }

 private:
  const Run& run_;
  Description description_;
  std::optional<Counter> counter_, per_;
};

}  // namespace

std::vector<std::unique_ptr<Metric>> list_metrics(const Run& run) {
  std::vector<std::unique_ptr<Metric>> metrics;
  if (run.unrecorded.timeline) return metrics;
  const CounterTypes types = counter_types(run);
  const auto add = [&](Metric::Description description, std::optional<Counter> counter = {},
                       std::optional<Counter> per = {}) {
    for (const std::optional<Counter> needed : {counter, per}) {
      if (needed && types[static_cast<std::size_t>(*needed)] == nullptr) return;
    }
    metrics.push_back(std::make_unique<BurstMetric>(run, std::move(description), counter, per));
  };
  add({"length", "Burst length", "s"});
  add({"instructions", "Instructions", "count"}, Counter::instructions);
  add({"ipc", "IPC", "ratio", true}, Counter::instructions, Counter::cycles);
  add({"cycles", "Cycles", "count"}, Counter::cycles);
  add({"l2_misses", "L2 misses", "count"}, Counter::l2_misses);
  add({"last_level_misses", "Last-level misses", "count"}, Counter::last_level_misses);
  for (auto other = static_cast<std::size_t>(Counter::first_other); other < kCounterCount;
       ++other) {
    if (const EventType* type = types[other])
      add({"counter" + std::to_string(type->id), type->name, "count"}, static_cast<Counter>(other));
  }
  return metrics;
}

zoom::Key class_of(double value) {
  if (!(value > 0)) return 0;
  return static_cast<zoom::Key>(
      std::clamp(kClassOfOne + kClassesPerOctave * std::log2(value), 1.0, kLastClass));
}

double class_floor(zoom::Key value_class) {
  return value_class == 0 ? 0 : std::exp2((value_class - kClassOfOne) / kClassesPerOctave);
}

}  // namespace parallax::timeline
