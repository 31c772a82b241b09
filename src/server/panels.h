// The panels' figures for a window. They come from the analyses that the commands print.
#pragma once

#include "analysis/breakdown.h"
#include "analysis/report.h"
#include "analysis/timeline/metric_tables.h"
#include "server/page_json.h"
#include "server/run_view.h"

namespace parallax::server {

/// What the page knows of a run from the start. Beyond `most_rows` threads, rows are groups.
Json run_json(const RunView& view, std::size_t most_rows);

/// Time by activity, rank and call; message sizes and the matrix.
Json summary_json(const Report& summary, Limits limits);
Json tree_json(Breakdown breakdown, Limits limits);
/// The heat map and the histogram.
Json metric_json(const Run& run, const timeline::Metric& metric,
                 std::span<const timeline::MetricRow> table, Limits limits);
/// The matrix by time: from entering a send to leaving its receive, of messages sent in `window`.
Json flights_json(const RunView& view, Span window);

}  // namespace parallax::server
