#include "analysis/counters.h"

#include <gtest/gtest.h>

#include "format/archive.h"
#include "tests/support/run_builder.h"

namespace parallax {
namespace {

constexpr std::uint64_t kInstructions = 1;
constexpr std::uint64_t kMisses = 2;

class Counters : public testing::Test {
 protected:
  Counters() {
    builder_.writer().add(format::encode(
        format::EventTypesRecord{{{kInstructions, "I", format::Meaning::instructions},
                                  {kMisses, "M", format::Meaning::l2_misses}}}));
  }
  void read(std::uint64_t type, const std::vector<std::pair<Nanos, std::uint64_t>>& readings) {
    for (const auto& [time, value] : readings) builder_.thread(0).add(ValueRow{time, type, value});
  }

  test::RunBuilder builder_{1, 2};
};

TEST_F(Counters, OnlyUsefulTimeCounts) {
  builder_.mpi(0, "MPI_Barrier", {100, 200});
  read(kInstructions, {{40, 1}, {100, 20}, {100, 4000}, {200, 50000}, {300, 300}});
  const parallax::Run run = builder_.finish(300);
  const CounterTotals totals = count_useful(run, run.span);
  EXPECT_EQ(totals.instructions, 321U);
  EXPECT_FALSE(totals.cycles);
  EXPECT_FALSE(totals.l2_misses);
  EXPECT_EQ(count_useful(run, {70, 250}).instructions, 10U + 150U);
}

TEST_F(Counters, ACounterThatTakesTurnsIsUnknownButOneThatCountsNothingIsZero) {
  for (const Nanos time : {100, 200, 300, 400}) {
    read(kInstructions, {{time, 5}});
    if (time != 200) read(kMisses, {{time, 0}});
  }
  const parallax::Run run = builder_.finish(400);
  EXPECT_EQ(count_useful(run, run.span).instructions, 20U);
  EXPECT_FALSE(count_useful(run, run.span).l2_misses);
  EXPECT_EQ(count_useful(run, {300, 400}).l2_misses, 0U);
}

TEST_F(Counters, GarbageIsNotAddedUp) {
  read(kInstructions, {{1, ~std::uint64_t{5}}, {100, 7}});
  const parallax::Run run = builder_.finish(100);
  EXPECT_EQ(count_useful(run, run.span).instructions, 7U);
}

TEST_F(Counters, BurstsNameTheirInnermostRegion) {
  const RegionId solve = builder_.writer().region({"solve"});
  builder_.thread(0).enter(solve, kUnknownSite, 10);
  builder_.mpi(0, "MPI_Send", {20, 30});
  builder_.thread(0).leave(60);
  read(kInstructions, {{100, 1000}});
  const parallax::Run run = builder_.finish(100);
  std::vector<std::pair<bool, std::uint64_t>> bursts;
  for_each_counted_burst(run, run.threads[0], run.span, [&](const CountedBurst& burst) {
    bursts.emplace_back(burst.region == solve, burst.counters[Counter::instructions].count);
  });
  EXPECT_EQ(bursts, (decltype(bursts){{false, 100}, {true, 100}, {true, 300}, {false, 400}}));
}

}  // namespace
}  // namespace parallax
