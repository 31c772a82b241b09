#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/report.h"
#include "tests/support/run_builder.h"

namespace parallax::test {
namespace {

const CallTotal& function(const Run& run, const Profile& profile, const std::string& name) {
  return *std::ranges::find(profile.functions, name,
                            [&](const CallTotal& calls) { return run.regions[calls.region].name; });
}

TEST(Report, StartUpIsNotUsefulWork) {
  RunBuilder builder(2);
  builder.mpi(0, "MPI_Init", {900, 1000});
  builder.mpi(1, "MPI_Init", {10, 1000});
  builder.mpi(0, "MPI_Send", {1800, 1900}, {send_to(1, 64)});
  builder.mpi(1, "MPI_Recv", {1400, 2000}, {receive_from(0, 64)});
  builder.mpi(0, "MPI_Finalize", {1900, 2500});
  builder.mpi(1, "MPI_Finalize", {2000, 2500});
  const parallax::Run run = builder.finish(3000);
  const Report report = report_on(run);

  EXPECT_EQ(report.window.span, (Span{1000, 2000}));
  EXPECT_DOUBLE_EQ(*report.efficiency.load_balance, 0.75);
  EXPECT_DOUBLE_EQ(*report.efficiency.communication, 0.8);
  EXPECT_DOUBLE_EQ(*report.efficiency.parallel, 0.6);
  EXPECT_EQ(function(run, report.profile, "MPI_Init").count, 2U);
  EXPECT_EQ(function(run, report.profile, "MPI_Finalize").time, 100);
  EXPECT_EQ(report.profile.traffic.cell(0, 1).bytes, 64U);
  EXPECT_EQ(report.unmatched, 0U);
  EXPECT_TRUE(report.complete);
}

TEST(Report, WorkBetweenPollsIsUseful) {
  RunBuilder builder(1);
  const RegionId test = builder.writer().region({"MPI_Test", Activity::mpi});
  builder.thread(0).polls(test, kUnknownSite, {0, 1000}, 50, 300);
  const parallax::Run run = builder.finish();
  EXPECT_EQ(report_on(run).profile.threads[0][Activity::compute], 700);
  EXPECT_EQ(report_on(run).profile.functions[0].failed_polls, 50U);
  EXPECT_EQ(report_on(run, "0:0.0000005").profile.functions[0].polling, 150);
}

TEST(Report, UnmatchedMessagesAreCountedOnEachChannel) {
  RunBuilder builder(2, 7);
  for (int tag = 0; tag < 1000; ++tag) {
    builder.mpi(0, "MPI_Send", {10 * tag, 10 * tag + 5}, {send_to(1, 8, tag)});
    builder.mpi(1, "MPI_Recv", {10 * tag, 10 * tag + 6}, {receive_from(0, 8, tag + 3)});
  }
  EXPECT_EQ(report_on(builder.finish()).unmatched, 6U);
}

TEST(Report, AMissingRankMakesEfficiencyUnknown) {
  RunBuilder builder({{.rank = 0, .world_size = 3}, {.rank = 2, .world_size = 3}});
  const parallax::Run run = builder.finish(1000);
  const Report report = report_on(run);
  EXPECT_FALSE(report.efficiency.parallel);
  EXPECT_FALSE(report.unmatched);
  EXPECT_FALSE(report.complete);
  EXPECT_NE(report.warnings.at(0).text.find("rank 1"), std::string::npos);
}

TEST(Report, SharedCoresAreFoundFromAffinity) {
  const auto crowd = [](const std::vector<std::vector<std::uint32_t>>& masks) {
    std::vector<format::ProcessRecord> processes;
    processes.reserve(masks.size());
    for (const auto& cpus : masks) {
      processes.push_back({.rank = static_cast<Rank>(processes.size()),
                           .world_size = static_cast<Rank>(masks.size()),
                           .host = "node",
                           .cpus = cpus});
    }
    return find_core_sharing(RunBuilder(processes).finish(1)).crowd;
  };
  EXPECT_FALSE(crowd({{0}, {1}, {0, 1, 2}}));
  EXPECT_EQ(crowd({{0}, {0}, {1, 2, 3}})->threads, 2U);
  EXPECT_EQ(crowd({{0}, {1}, {0, 1}})->cores, 2U);
}

TEST(Profile, EqualsANanosecondByNanosecondCountForAnyWindowAndChunking) {
  EXPECT_TRUE(rc::check([] {
    RunBuilder builder(1, *rc::gen::inRange(1U, 9U));
    const std::array kinds{Activity::compute, Activity::mpi, Activity::openmp};
    std::vector<Activity> truth;
    std::vector<Activity> open{Activity::compute};
    const auto now = [&] { return static_cast<Nanos>(truth.size()); };
    for (int step = *rc::gen::inRange(1, 60); step > 0; --step) {
      truth.insert(truth.end(), *rc::gen::inRange(0, 5), open.back());
      const Activity activity = *rc::gen::elementOf(kinds);
      const RegionId region = builder.writer().region({"f", activity});
      const int move = *rc::gen::element(0, 1, 2);
      const Nanos begin = now();
      if (move == 0) {
        truth.insert(truth.end(), *rc::gen::inRange(0, 5), activity);
        builder.thread(0).call(region, kUnknownSite, {begin, now()});
      } else if (move == 1 || open.size() == 1) {
        builder.thread(0).enter(region, kUnknownSite, begin);
        open.push_back(activity);
      } else {
        builder.thread(0).leave(begin);
        open.pop_back();
      }
    }
    truth.push_back(open.back());
    const parallax::Run run = builder.finish(now());
    const Nanos begin = *rc::gen::inRange<Nanos>(0, now());
    const Nanos end = *rc::gen::inRange<Nanos>(begin, now()) + 1;
    const Profile profile = make_profile(run, {{begin, end}, false});
    for (const Activity activity : kinds) {
      RC_ASSERT(profile.threads[0][activity] ==
                std::count(truth.begin() + begin, truth.begin() + end, activity));
    }
  }));
}

TEST(Window, MistakesAreUsageErrors) {
  for (const char* text : {"", "all", "2:1", "1:1", "-1:2", "1,5:2", "nan:3", "1:2:3"}) {
    EXPECT_THROW(WindowChoice::parse(text), UsageError) << text;
  }
  EXPECT_EQ(WindowChoice::parse("0.5:").range.begin, 500'000'000);
}

}  // namespace
}  // namespace parallax::test
