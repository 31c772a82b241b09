#include "analysis/clocks.h"

#include <gtest/gtest.h>

#include "store/match/walk.h"
#include "tests/support/simulation.h"

namespace parallax::test {
namespace {

constexpr Nanos kMillisecond = 1'000'000;
using Step = std::function<void(Simulation&)>;

/// Ten seconds in which the last rank is always late. Returns the worst error at the run's end.
Nanos error_after_alignment(const std::vector<ClockMap>& clocks, const Step& communicate) {
  Simulation simulation(static_cast<Rank>(clocks.size()), {.latency = 2000, .clocks = clocks});
  for (int step = 0; step < 100; ++step) {
    for (Rank rank = 0; rank < simulation.ranks(); ++rank) {
      simulation.work(rank, (rank + 1 == simulation.ranks() ? 100 : 60) * kMillisecond);
    }
    communicate(simulation);
  }
  parallax::Run run = simulation.finish();
  const Scratch scratch;
  parallax::Run again = run;
  align_clocks(run, Cache(scratch / "cache"));
  align_clocks(again, Cache(scratch / "cache"));
  EXPECT_EQ(again.processes.back().finalize, run.processes.back().finalize);
  EXPECT_EQ(match::walk(run, {}).repair.violations, 0U);
  EXPECT_GT(run.alignment->largest_offset, 4 * kMillisecond);
  Nanos error = 0;
  for (const Process& process : run.processes) {
    error = std::max({error, std::abs(process.finalize->end - run.processes[0].finalize->end),
                      std::abs(process.init->end - run.processes[0].init->end)});
  }
  return error;
}

void exchange_in_a_ring(Simulation& simulation) {
  const Rank ranks = simulation.ranks();
  for (Rank rank = 0; rank < ranks; ++rank) {
    simulation.send(rank, (rank + 1) % ranks, 1);
    simulation.send((rank + 1) % ranks, rank, 1);
  }
  for (Rank rank = 0; rank < ranks; ++rank) {
    simulation.receive(rank, (rank + 1) % ranks, 2);
    simulation.receive((rank + 1) % ranks, rank, 2);
  }
}

TEST(Clocks, AreAlignedWhateverTheProgramSendsAndWhoeverIsLate) {
  const Step one_way = [](Simulation& simulation) {
    simulation.send(1, 0, 1);
    simulation.receive(1, 0, 2);
  };
  const Step reduce = [](Simulation& simulation) { simulation.allreduce(1); };
  constexpr Nanos kHour = 3'600'000 * kMillisecond;
  for (const Step& step : {one_way, reduce, Step(exchange_in_a_ring)}) {
    EXPECT_LT(error_after_alignment({{}, {5 * kMillisecond, 50e-6}}, step), 3000);
    EXPECT_LT(error_after_alignment({{5 * kMillisecond, 50e-6}, {}}, step), 3000);
    EXPECT_LT(error_after_alignment({{}, {kHour, -50e-6}}, step), 3000);
  }
}

TEST(Clocks, ManyHostsAreAlignedThroughTheirCollectives) {
  std::vector<ClockMap> clocks(40);
  for (int host = 0; host < 40; ++host)
    clocks[host] = {host * 7 % 11 * kMillisecond / 2, (host % 9 - 4) * 1e-5};
  EXPECT_LT(error_after_alignment(clocks,
                                  [](Simulation& simulation) {
                                    exchange_in_a_ring(simulation);
                                    simulation.allreduce(3);
                                  }),
            5000);
}

}  // namespace
}  // namespace parallax::test
