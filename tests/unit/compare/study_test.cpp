// The classic study: on 4 threads the three main loops are uneven, their instructions grow from 115
// to 189 million, and instructions per microsecond fall from 400 to 270 as L2 misses rise.
#include <gtest/gtest.h>

#include <cmath>

#include "format/archive.h"
#include "present/compare_output.h"
#include "tests/support/team.h"

namespace parallax::compare {
namespace {

using format::Meaning;
constexpr std::array<std::uint32_t, 3> kMainLoops{100, 200, 300};
constexpr std::array kLoopShares{0.5, 0.3, 0.2};
constexpr std::uint32_t kFlatLoop = 400;
constexpr int kSteps = 10;

void play_loop(test::Team& team, std::uint32_t line, double instructions, double per_microsecond,
               double misses_per_thousand, bool uneven) {
  constexpr double kCyclesPerNano = 0.5;
  team.fork(line);
  for (int thread = 0; thread < team.size(); ++thread) {
    const double count = instructions / kSteps * (uneven ? (thread + 1) / 10.0 : 1.0 / team.size());
    const double nanos = 1000 * count / per_microsecond;
    for (const std::uint64_t type : {1, 2, 3}) team.read(thread, type, 0);
    team.work(thread, std::llround(nanos));
    team.read(thread, 1, std::llround(count));
    team.read(thread, 2, std::llround(nanos * kCyclesPerNano));
    team.read(thread, 3, std::llround(count * misses_per_thousand / 1000));
  }
  team.join();
}

compare::Setup study_run(int threads, bool counted) {
  test::Simulation simulation(1);
  if (counted) {
    simulation.builder().writer().add(
        format::encode(format::EventTypesRecord{{{1, "I", Meaning::instructions},
                                                 {2, "C", Meaning::cycles},
                                                 {3, "M", Meaning::l2_misses}}}));
  }
  test::Team team(simulation, 0, threads, 100);
  const bool ill = threads > 1;
  for (int step = 0; step < kSteps; ++step) {
    for (std::size_t loop = 0; loop < 3; ++loop) {
      play_loop(team, kMainLoops[loop], kLoopShares[loop] * (ill ? 189e6 : 115e6), ill ? 270 : 400,
                ill ? 6 : 1, ill);
    }
    play_loop(team, kFlatLoop, 60e6, 400, 1, false);
  }
  team.end();
  const Run run = simulation.finish();
  return {"study", {make_digest(run, choose_window(run, {}))}};
}

Comparison study(bool counted) {
  const compare::Setup one = study_run(1, counted);
  const compare::Setup four = study_run(4, counted);
  return make_comparison({&one, &four}, {.suspects = {"app.c:400", "app.c:100"}});
}

void expect_cause(const ComparedCause& cause, LossKind kind, double lost) {
  EXPECT_EQ(cause.kind, kind);
  EXPECT_NEAR(cause.lost, lost, 0.002 * lost);
  ASSERT_EQ(cause.culprits.size(), 3U);
  for (std::size_t loop = 0; loop < 3; ++loop) {
    EXPECT_EQ(cause.culprits[loop].location.line, kMainLoops[loop]);
    EXPECT_NEAR(cause.culprits[loop].lost, kLoopShares[loop] * lost, 0.002 * lost);
  }
}

// The loops take 0.2875 s on one thread and 0.7 s on all four, of which the last has 40%.
constexpr double kImbalance = (0.4 - 0.25) * 0.7;
constexpr double kGrowth = (0.7 - 0.2875) / 4;

TEST(Study, AllThreeCausesAreFoundInTheirLoops) {
  const Comparison result = study(true);
  // The flat loop adds 60 million instructions and 0.15 s to each run.
  const double by_instructions = std::log(249.0 / 175) / std::log(0.85 / 0.4375);
  EXPECT_EQ(result.scaling.scaling, Scaling::strong);
  expect_cause(result.causes.at(0), LossKind::openmp_imbalance, kImbalance);
  expect_cause(result.causes.at(1), LossKind::more_instructions, kGrowth * by_instructions);
  expect_cause(result.causes.at(2), LossKind::lower_ipc, kGrowth * (1 - by_instructions));
  for (const auto& [cause, words] : {std::pair(0, "It has more work: 1.60 times"),
                                     {1, "from 115 M to 189 M"},
                                     {2, "from 400 to 270"},
                                     {2, "misses rise from 1.00 to 6.00"}}) {
    EXPECT_NE(result.causes[cause].evidence.find(words), std::string::npos)
        << result.causes[cause].evidence;
  }
  for (const ComparedRegion& region : result.regions) {
    if (region.kind == RegionKind::parallel) {
      EXPECT_EQ(region.innocent, region.location.line == kFlatLoop);
    }
  }
  EXPECT_NEAR(*result.suspects[0].share, 0, 1e-3);
  EXPECT_NEAR(*result.suspects[1].share, 0.5, 1e-3);
}

TEST(Study, WithoutCountersTwoOfThemAreOne) {
  const Comparison result = study(false);
  expect_cause(result.causes.at(0), LossKind::openmp_imbalance, kImbalance);
  expect_cause(result.causes.at(1), LossKind::computation_growth, kGrowth);
  EXPECT_FALSE(result.columns[1].efficiency.ipc);
}

}  // namespace
}  // namespace parallax::compare
