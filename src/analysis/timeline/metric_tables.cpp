#include "analysis/timeline/metric_tables.h"

#include "store/parallel.h"

namespace parallax::timeline {

MetricSum& MetricSum::operator+=(const MetricSum& other) {
  steps += other.steps;
  time += other.time;
  amount += other.amount;
  per += other.per;
  return *this;
}

std::vector<zoom::ThreadRange> group_threads(const Run& run, std::size_t most) {
  const auto threads = static_cast<std::uint32_t>(run.threads.size());
  const auto size = static_cast<std::uint32_t>((threads + most - 1) / most);
  std::vector<zoom::ThreadRange> groups;
  for (std::uint32_t first = 0; first < threads; first += size)
    groups.push_back({first, std::min(size, threads - first)});
  return groups;
}

std::vector<MetricRow> tabulate(const Run& run, const Metric& metric, Span window,
                                std::span<const zoom::ThreadRange> rows) {
  std::vector<MetricRow> table(rows.size());
  parallel_for(rows.size(), [&](std::size_t index) {
    MetricRow& row = table[index];
    row.threads = rows[index];
    for (const Thread& thread :
         std::span(run.threads).subspan(row.threads.first, row.threads.count)) {
      metric.for_each(thread, window, [&](const Measure& step) {
        const MetricSum one{1, step.span.length() - step.absent, step.amount, step.per};
        row.by_region[step.region] += one;
        row.by_class[class_of(step.amount / step.per)] += one;
      });
    }
  });
  return table;
}

}  // namespace parallax::timeline
