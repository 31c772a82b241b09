#include <gtest/gtest.h>

#include "analysis/timeline/instances.h"
#include "analysis/timeline/links.h"
#include "analysis/timeline/metric_tables.h"
#include "tests/support/random_run.h"
#include "tests/support/simulation.h"

namespace parallax::timeline {
namespace {

LinkSet<zoom::PieceFile> links_of(const Run& run, Span window, const test::Scratch& scratch) {
  return index_links(run, window, {scratch / "waits", scratch / "path", scratch / "messages"},
                     [](double) {});
}

TEST(Timeline, WaitsPathAndMessagesAddUpToTheReport) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE(seed);
    const test::RandomRun made(seed);
    const parallax::Run& run = made.run();
    const Report report = make_report(run, {run.span}, false);
    const test::Scratch scratch;
    LinkSet<zoom::PieceFile> links = links_of(run, run.span, scratch);

    WaitTimes waits = report.diagnosis->waits;
    waits[static_cast<std::size_t>(WaitKind::wrong_order)] = 0;
    for (const auto& [kind, time] : zoom::StepIndex(run, std::move(links.waits)).totals())
      waits[kind] -= time;
    EXPECT_EQ(waits, WaitTimes{});
    EXPECT_EQ(zoom::StepIndex(run, std::move(links.path)).totals()[0], run.span.length());

    Volume sent;
    zoom::MessageIndex(std::move(links.messages))
        .for_each({0, static_cast<std::uint32_t>(run.threads.size())}, run.span, kNever,
                  [&](std::uint32_t, const zoom::Message& one) {
                    sent += {1, one.bytes};
                  });
    EXPECT_EQ(sent.count, report.profile.traffic.total.count);
    EXPECT_EQ(sent.bytes, report.profile.traffic.total.bytes);
  }
}

TEST(Timeline, BurstsAddUpToEachThreadsUsefulTime) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const test::RandomRun made(seed);
    const parallax::Run& run = made.run();
    const Window window{{run.span.length() / 5, run.span.length() / 2}, false};
    const Profile profile = make_profile(run, window);
    const auto rows = group_threads(run, run.threads.size());
    for (const MetricRow& row : tabulate(run, *list_metrics(run).front(), window.span, rows)) {
      MetricSum by_region, by_class;
      for (const auto& [region, sum] : row.by_region) by_region += sum;
      for (const auto& [value_class, sum] : row.by_class) by_class += sum;
      const Nanos useful = profile.threads[row.threads.first][Activity::compute];
      EXPECT_EQ(by_region.time, run.threads[row.threads.first].is_cpu ? useful : 0) << seed;
      EXPECT_EQ(by_class.time, by_region.time) << seed;
    }
  }
}

TEST(Timeline, TheSlowRankHasThePathAndATypicalInstance) {
  test::Simulation job(3);
  for (int step = 0; step < 50; ++step) {
    for (Rank rank = 0; rank < 3; ++rank) job.work(rank, rank == 2 ? 30'000 : 10'000);
    if (step == 7) job.work(2, 100'000);
    job.allreduce(20);
  }
  const parallax::Run run = job.finish();
  const Report report = make_report(run, choose_window(run, {}));
  ASSERT_EQ(report.findings.at(0).cause, Cause::load_imbalance);
  const Instance instance = find_instances(report).front().value();
  EXPECT_EQ(instance.thread, 2);
  EXPECT_EQ(instance.cause.length(), 30'000);
  EXPECT_TRUE(instance.context.contains(instance.cause));

  const test::Scratch scratch;
  const zoom::StepIndex path(run, links_of(run, report.window.span, scratch).path);
  const std::array<std::uint32_t, 1> slow{2};
  const zoom::Grid grid = path.times(slow, zoom::Bins::covering(run.span, 2));
  Nanos on_path = 0;
  for (const Nanos time : grid.times(0)) on_path += time;
  EXPECT_EQ(report.diagnosis->critical_path.ranks.front().rank, 2);
  EXPECT_EQ(on_path, report.diagnosis->critical_path.ranks.front().time);
}

}  // namespace
}  // namespace parallax::timeline
