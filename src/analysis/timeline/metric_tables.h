// A metric over a window, by thread: summed by region, and spread over its values.
#pragma once

#include "analysis/timeline/metric.h"
#include "store/zoom/step_index.h"

namespace parallax::timeline {

struct MetricSum {
  std::uint64_t steps = 0;
  Nanos time = 0;
  double amount = 0;
  double per = 0;

  MetricSum& operator+=(const MetricSum& other);
  double value(const Metric& metric) const {
    return metric.description().is_ratio ? amount / per : amount;
  }
};

struct MetricRow {
  zoom::ThreadRange threads;
  std::map<zoom::Key, MetricSum> by_region;
  std::map<zoom::Key, MetricSum> by_class;  ///< see class_of
};

/// All threads in at most `most` groups of neighbours.
std::vector<zoom::ThreadRange> group_threads(const Run& run, std::size_t most);

/// One pass, in parallel. The result does not depend on the number of workers.
std::vector<MetricRow> tabulate(const Run& run, const Metric& metric, Span window,
                                std::span<const zoom::ThreadRange> rows);

}  // namespace parallax::timeline
