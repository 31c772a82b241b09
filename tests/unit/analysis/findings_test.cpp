#include <gtest/gtest.h>

#include <random>

#include "analysis/prediction.h"
#include "analysis/report.h"
#include "tests/support/simulation.h"

namespace parallax::test {
namespace {

constexpr Nanos kMs = 1'000'000;

/// One step of a program; `cured` picks its twin.
using Program = std::function<void(Simulation&, bool cured)>;

struct Diagnosed {
  Diagnosed(Rank ranks, const Program& program, bool cured = false, int steps = 20,
            const Machine& machine = {1000, 0.1})
      : simulation(ranks, machine) {
    for (int step = 0; step < steps; ++step) program(simulation, cured);
    run = simulation.finish();
    report = make_report(run, choose_window(run, {}));
  }
  Nanos elapsed() const { return report.window.span.length(); }

  Simulation simulation;
  parallax::Run run;
  Report report;
};

void work_all(Simulation& simulation, Nanos time) {
  for (Rank rank = 0; rank < simulation.ranks(); ++rank) simulation.work(rank, time);
}

void exchange(Simulation& simulation, std::uint64_t bytes = 8) {
  const Rank ranks = simulation.ranks();
  for (Rank rank = 0; rank < ranks; ++rank) simulation.send(rank, (rank + 1) % ranks, 20, bytes);
  for (Rank rank = 0; rank < ranks; ++rank) simulation.receive(rank, (rank + 1) % ranks, 21);
}

/// The program has this one cause, and curing it saves what the twin saves.
std::vector<Rank> expect_cause(Rank ranks, const Program& program, Cause cause, std::uint32_t line,
                               int steps = 20) {
  SCOPED_TRACE(ranks);
  const Diagnosed ill(ranks, program, false, steps);
  const Diagnosed cured(ranks, program, true, steps);
  const Finding first = ill.report.findings.at(0);
  const auto saved = static_cast<double>(ill.elapsed() - cured.elapsed());
  EXPECT_EQ(first.cause, cause) << first.headline;
  EXPECT_EQ(first.location.line, line) << first.headline;
  EXPECT_NEAR(first.gain, saved, 0.15 * saved);
  for (const Finding& other : std::span(ill.report.findings).subspan(1))
    EXPECT_LT(other.gain, ill.elapsed() / 20) << other.headline;
  EXPECT_EQ(predict(ill.run, ill.report.window, {}).elapsed, ill.elapsed());
  return first.ranks;
}

TEST(Findings, ASlowRankIsFoundAlongAChainOfWaitingRanks) {
  const Program program = [](Simulation& simulation, bool cured) {
    work_all(simulation, kMs + (cured ? kMs / simulation.ranks() : 0));
    simulation.work(1, cured ? 0 : kMs);
    exchange(simulation);
  };
  for (const Rank ranks : {2, 5, 64}) {
    EXPECT_EQ(expect_cause(ranks, program, Cause::load_imbalance, 20, 100), std::vector{1});
  }
  const Diagnosed ill(8, program);
  const CodeRegion& region = ill.report.diagnosis->regions.at(0);
  EXPECT_EQ(leading_ranks(region.causing_ranks, 0.01), std::vector{1});
  EXPECT_GT(region.waiting_caused, 0.95 * ill.report.diagnosis->waits[0]);
  EXPECT_EQ(ill.report.diagnosis->critical_path.ranks.at(0).rank, 1);
}

TEST(Findings, WorkThatEndsInDifferentCallsIsStillOneRegion) {
  const Program program = [](Simulation& simulation, bool cured) {
    simulation.work(0, cured ? 2 * kMs : 3 * kMs);
    simulation.work(1, cured ? 2 * kMs : kMs);
    simulation.send(0, 1, 10);
    simulation.receive(0, 1, 13);
    simulation.send(1, 0, 14);
    simulation.receive(1, 0, 11);
  };
  EXPECT_EQ(expect_cause(2, program, Cause::load_imbalance, 10), std::vector{0});
}

TEST(Findings, ImbalanceThatMovesOrThatNobodyWaitsForIsFound) {
  int step = 0;
  const Program moving = [&](Simulation& simulation, bool cured) {
    work_all(simulation, cured ? 2 * kMs : kMs);
    simulation.work(step++ % 4, cured ? 0 : 4 * kMs);
    simulation.allreduce(30);
  };
  expect_cause(4, moving, Cause::load_imbalance, 30);
  const Program silent = [](Simulation& simulation, bool cured) {
    work_all(simulation, cured ? 2 * kMs : kMs);
    simulation.work(2, cured ? 0 : 4 * kMs);
  };
  EXPECT_EQ(expect_cause(4, silent, Cause::load_imbalance, 999), std::vector{2});
}

void chain(Simulation& simulation, bool cured) {
  for (Rank rank = 0; rank < simulation.ranks(); ++rank) {
    simulation.work(rank, cured ? kMs : 0);
    if (rank > 0) simulation.receive(rank - 1, rank, 10);
    simulation.work(rank, cured ? 0 : kMs);
    if (rank + 1 < simulation.ranks()) simulation.send(rank, rank + 1, 12);
  }
  simulation.allreduce(13);
}

TEST(Findings, ASerialChainIsOneCause) {
  for (const Rank ranks : {2, 3, 16}) expect_cause(ranks, chain, Cause::serialisation, 10);
  const Efficiency efficiency = Diagnosed(8, chain, false, 5, {}).report.efficiency;
  EXPECT_NEAR(*efficiency.serialisation, 1.0 / 8, 1e-9);
  EXPECT_NEAR(*efficiency.transfer, 1, 1e-9);
}

TEST(Findings, TurnsThatAMessageAndACollectiveBothEnforceAreSerialisation) {
  for (const Nanos longer : {2 * kMs, 8 * kMs}) {
    const Program program = [longer](Simulation& simulation, bool cured) {
      for (const Rank rank : {0, 1}) {
        const Nanos turn = rank == 0 ? 2 * kMs : longer;
        cured ? work_all(simulation, turn / 2) : simulation.work(rank, turn);
        simulation.send(rank, 1 - rank, 10);
        simulation.receive(rank, 1 - rank, 11);
        simulation.allreduce(12);
      }
    };
    EXPECT_EQ(expect_cause(2, program, Cause::serialisation, 11), (std::vector{0, 1}));
  }
}

TEST(Findings, UnequalTurnsBetweenBroadcastsAreNoImbalance) {
  const Program program = [](Simulation& simulation, bool cured) {
    for (const Rank root : {0, 1}) {
      const Nanos turn = root == 0 ? 2 * kMs : 8 * kMs;
      cured ? work_all(simulation, turn / 2) : simulation.work(root, turn);
      const Nanos until = simulation.now(root) + 1000;
      for (const Rank rank : {0, 1}) {
        simulation.call(rank, "MPI_Bcast", until, {collective(Pattern::one_to_all, 2, root)},
                        rank == root ? 10 : 11);
      }
    }
  };
  expect_cause(2, program, Cause::serialisation, 11);
}

TEST(Findings, AWavefrontIsSerialisation) {
  for (const Rank side : {2, 4}) {
    const Program sweep = [side](Simulation& simulation, bool cured) {
      const int blocks = cured ? 50 : 2;
      for (int block = 0; block < blocks; ++block) {
        for (Rank rank = 0; rank < side * side; ++rank) {
          if (rank % side > 0) simulation.receive(rank - 1, rank, 10);
          if (rank >= side) simulation.receive(rank - side, rank, 10);
          simulation.work(rank, 10 * kMs / blocks);
          if (rank % side + 1 < side) simulation.send(rank, rank + 1, 12);
          if (rank + side < side * side) simulation.send(rank, rank + side, 13);
        }
      }
      simulation.allreduce(14);
    };
    expect_cause(side * side, sweep, Cause::serialisation, 10, 3);
  }
}

TEST(Findings, WorkOnOneRankIsASerialSection) {
  const Program program = [](Simulation& simulation, bool cured) {
    work_all(simulation, kMs);
    simulation.allreduce(10);
    work_all(simulation, cured ? 2 * kMs / simulation.ranks() : 0);
    simulation.work(0, cured ? 0 : 2 * kMs);
    simulation.allreduce(12);
  };
  for (const Rank ranks : {2, 32})
    EXPECT_EQ(expect_cause(ranks, program, Cause::serial_section, 12), std::vector{0});
}

TEST(Findings, SmallAndLargeMessagesAreToldApart) {
  const Program flood = [](Simulation& simulation, bool cured) {
    work_all(simulation, kMs / 10);
    for (int message = 0; message < (cured ? 1 : 100); ++message) exchange(simulation);
  };
  expect_cause(8, flood, Cause::latency, 21);
  const Program bulk = [](Simulation& simulation, bool cured) {
    work_all(simulation, kMs);
    exchange(simulation, cured ? 8 : 10'000'000);
  };
  expect_cause(8, bulk, Cause::bandwidth, 21);
  const Diagnosed pure(8, bulk, false, 5, {0, 0.3});
  EXPECT_NEAR(*pure.report.efficiency.transfer, 0.25, 1e-6);
  EXPECT_NEAR(*pure.report.efficiency.serialisation, 1, 1e-9);
}

TEST(Findings, ASenderThatCouldGoOnBlamesItsReceiver) {
  const Program program = [](Simulation& simulation, bool cured) {
    if (cured) simulation.send(0, 1, 10);
    simulation.work(1, kMs);
    cured ? simulation.receive(0, 1, 11) : simulation.handshake(0, 1, 10);
    simulation.work(0, kMs);
    simulation.allreduce(12);
  };
  EXPECT_EQ(expect_cause(2, program, Cause::late_receiver, 10), std::vector{0});
}

TEST(Findings, FilesWrittenByOneRankAreAnIoCause) {
  const Program program = [](Simulation& simulation, bool cured) {
    work_all(simulation, kMs);
    for (Rank rank = 0; rank < (cured ? 8 : 1); ++rank) {
      simulation.call(rank, "MPI_File_write", simulation.now(rank) + (cured ? kMs / 8 : kMs),
                      {{.kind = PartKind::file_write, .bytes = 100}}, 10);
    }
    simulation.allreduce(12);
  };
  EXPECT_EQ(expect_cause(8, program, Cause::io, 10), std::vector{0});
}

TEST(Findings, PollingLeadsToItsCauseButIsNoLateSender) {
  const Program program = [](Simulation& simulation, bool cured) {
    simulation.call(1, "MPI_Irecv", 0, {{PartKind::receive_post, 0, 0, 1, 0, 0, kWorldComm}}, 9);
    simulation.work(0, cured ? 2 * kMs : 3 * kMs);
    simulation.work(1, cured ? 2 * kMs : kMs);
    const Span span{simulation.now(1), simulation.now(0)};
    simulation.call(0, "MPI_Send", 0, {send_to(1, 8)}, 10);
    RunBuilder& builder = simulation.builder();
    builder.thread(1).polls(builder.writer().region({"MPI_Test", Activity::mpi}), kUnknownSite,
                            span, 100'000, span.length() / 2);
    simulation.work(1, span.length());
    simulation.call(1, "MPI_Test", span.end + 100, {receive_from(0, 8, 0, 1)}, 11);
    simulation.allreduce(12);
  };
  EXPECT_EQ(expect_cause(2, program, Cause::load_imbalance, 10), std::vector{0});
  EXPECT_EQ(Diagnosed(2, program).report.diagnosis->waits[0], 0);
}

TEST(Findings, SeveralCausesAreAllListedByGain) {
  const Diagnosed ill(4, [](Simulation& simulation, bool /*cured*/) {
    work_all(simulation, kMs);
    simulation.work(3, 2 * kMs);
    simulation.allreduce(5);
    exchange(simulation, 5'000'000);
    simulation.allreduce(6);
    chain(simulation, false);
  });
  std::vector<Cause> causes;
  causes.reserve(ill.report.findings.size());
  for (const Finding& finding : ill.report.findings) causes.push_back(finding.cause);
  EXPECT_EQ(causes, (std::vector{Cause::serialisation, Cause::load_imbalance, Cause::bandwidth}));
}

TEST(Findings, JitterLeavesARunHealthyAndRareDelaysAreNoise) {
  std::mt19937 random(1);
  const Program program = [&](Simulation& simulation, bool delays) {
    for (Rank rank = 0; rank < 8; ++rank) {
      simulation.work(rank, kMs + static_cast<Nanos>(random() % 40'000) +
                                (delays && random() % 200 == 0 ? 10 * kMs : 0));
    }
    exchange(simulation);
    simulation.allreduce(30);
  };
  const Diagnosed calm(8, program, false, 300);
  EXPECT_NE(calm.report.verdict.find("healthy"), std::string::npos) << calm.report.verdict;
  EXPECT_EQ(calm.report.diagnosis->iterations->count, 300U);
  EXPECT_EQ(calm.report.diagnosis->iterations->drift, "");
  const Diagnosed noisy(8, program, true, 300);
  ASSERT_EQ(noisy.report.findings.size(), 1U);
  EXPECT_EQ(noisy.report.findings[0].cause, Cause::noise);
}

TEST(Findings, OneUnevenPhaseAmongSeveralThatShareTheirCallsIsSteadyImbalance) {
  const Program program = [](Simulation& simulation, bool cured) {
    for (int phase = 0; phase < 3; ++phase) {
      work_all(simulation, kMs);
      simulation.allreduce(7);
    }
    simulation.work(0, (cured ? 9 : 16) * kMs);
    simulation.work(1, (cured ? 9 : 2) * kMs);
    simulation.allreduce(7);
  };
  EXPECT_EQ(expect_cause(2, program, Cause::load_imbalance, 7), std::vector{0});
  const std::string headline = Diagnosed(2, program).report.findings.at(0).headline;
  EXPECT_TRUE(headline.starts_with("Rank 0 takes longer")) << headline;
}

TEST(Findings, SharedCoresTakeTheBlame) {
  Diagnosed ill(4, chain);
  for (Process& process : ill.run.processes) process.cpus = {0, 1};
  const Report report = make_report(ill.run, ill.report.window);
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].cause, Cause::oversubscription);
}

TEST(Iterations, DriftIsNamed) {
  Nanos extra = 0;
  const Diagnosed ill(
      4,
      [&](Simulation& simulation, bool /*cured*/) {
        work_all(simulation, kMs);
        simulation.work(0, extra += kMs / 50);
        simulation.allreduce(5);
      },
      false, 100);
  const std::string& drift = ill.report.diagnosis->iterations->drift;
  for (const char* words : {"slower", "app.c:5", "Load balance goes"})
    EXPECT_NE(drift.find(words), std::string::npos) << drift;
}

TEST(Predict, GivesWhatTheOtherMachineOrProgramTakes) {
  const Program program = [](Simulation& simulation, bool cured) {
    work_all(simulation, cured ? kMs / 2 : kMs / 4);
    simulation.work(0, cured ? 0 : kMs / 2);
    for (int message = 0; message < 5; ++message) exchange(simulation, 100);
    simulation.handshake(0, 1, 30, 1'000'000);
  };
  const Diagnosed base(2, program);
  const auto expect = [&](const WhatIf& what_if, Nanos truth) {
    EXPECT_NEAR(predict(base.run, base.report.window, what_if).elapsed, truth, 0.02 * truth);
  };
  expect({.latency = 50e-6, .bandwidth = 1e9},
         Diagnosed(2, program, false, 20, {50'000, 1}).elapsed());
  expect({.latency = 50e-6}, Diagnosed(2, program, false, 20, {50'000, 0.1}).elapsed());
  expect({.bandwidth = 1e9}, Diagnosed(2, program, false, 20, {1000, 1}).elapsed());
  expect({.balanced = {"app.c:20"}}, Diagnosed(2, program, true).elapsed());
  expect({.faster = {{"main", 3}}}, base.elapsed() - 20 * kMs / 2);
  EXPECT_THROW(predict(base.run, base.report.window, {.balanced = {"app.c:2"}}), UsageError);
}

}  // namespace
}  // namespace parallax::test
