#include <gtest/gtest.h>

#include <random>

#include "analysis/machine/advice.h"
#include "analysis/machine/comparison.h"
#include "analysis/machine/machine_file.h"
#include "analysis/machine/message_fit.h"
#include "analysis/machine/prices.h"
#include "analysis/prediction.h"
#include "tests/support/simulation.h"

namespace parallax::machine {
namespace {

using test::Simulation;

constexpr std::uint64_t kMegabyte = 1'000'000;

Figure exactly(double value) {
  return {value, value, value, value, 100};
}

/// In microseconds, for an empty message and for a megabyte.
Curve straight(double small, double large) {
  return {{{8, exactly(small * 1e-6)}, {kMegabyte, exactly(large * 1e-6)}}};
}

/// The processors do most of the work, as over TCP.
Machine slow_machine() {
  Machine machine{.ranks = 2};
  machine.network = {.ranks = 2,
                     .pingpong = straight(10, 500),
                     .exchange = straight(12, 800),
                     .stream = straight(4, 450),
                     .send_overhead = straight(6, 400),
                     .receive_overhead = straight(3, 450),
                     .eager_limit = 64 << 10,
                     .allreduce = straight(15, 2000)};
  return machine;
}

double micros_on(const Machine& machine, Simulation& program,
                 std::optional<std::uint32_t> ranks_per_host = {}) {
  const Run run = program.finish();
  const WhatIf what_if{.machine = machine, .ranks_per_host = ranks_per_host};
  return static_cast<double>(
             predict(run, choose_window(run, WindowChoice::parse("mpi")), what_if).elapsed) /
         1000;
}

void bounce(Simulation& program, Rank one, Rank other, std::uint64_t bytes) {
  for (int trip = 0; trip < 100; ++trip) {
    program.send(one, other, 1, bytes);
    program.receive(one, other, 2);
    program.send(other, one, 3, bytes);
    program.receive(other, one, 4);
  }
}

TEST(ProbedReplay, GivesBackTheTimesOfTheProbedPatterns) {
  for (const std::uint64_t bytes : {std::uint64_t{8}, std::uint64_t{20'000}, kMegabyte}) {
    const Network network = slow_machine().network;
    const auto micros = [&](const Curve& curve) {
      return 1e6 * curve.time(static_cast<double>(bytes));
    };
    Simulation pingpong(2, {.latency = 300});
    bounce(pingpong, 0, 1, bytes);
    EXPECT_NEAR(micros_on(slow_machine(), pingpong) / 200, micros(network.pingpong), 0.02);

    Simulation exchange(2);
    for (int step = 0; step < 100; ++step) {
      for (const Rank rank : {0, 1}) {
        exchange.call(rank, "MPI_Sendrecv", exchange.now(rank) + 500,
                      {test::send_to(1 - rank, bytes), test::receive_from(1 - rank, bytes)}, 1);
      }
    }
    EXPECT_NEAR(micros_on(slow_machine(), exchange) / 100, micros(network.exchange), 0.02);
  }
}

TEST(ProbedReplay, MessagesThatAreNeverAwaitedCostProcessorTimeAlone) {
  Simulation sender_bound(2), receiver_bound(2);
  receiver_bound.work(1, 5'000'000);
  for (Simulation* program : {&sender_bound, &receiver_bound}) {
    for (int message = 0; message < 100; ++message) {
      program->send(0, 1, 1);
      program->receive(0, 1, 2);
    }
  }
  EXPECT_NEAR(micros_on(slow_machine(), sender_bound), 99 * 6 + 10, 0.1);
  EXPECT_NEAR(micros_on(slow_machine(), receiver_bound), 5000 + 100 * 3, 0.1);
}

TEST(ProbedReplay, OnlyASendBeyondTheEagerLimitWaitsForItsReceive) {
  const auto elapsed = [](std::uint64_t eager_limit) {
    Simulation program(2);
    program.work(1, 5'000'000);
    program.call(0, "MPI_Send", 5'100'000, {test::send_to(1, kMegabyte)}, 1);
    program.call(1, "MPI_Recv", 5'100'000, {test::receive_from(0, kMegabyte)}, 2);
    program.work(0, 9'000'000);
    Machine machine = slow_machine();
    machine.network.eager_limit = eager_limit;
    return micros_on(machine, program);
  };
  EXPECT_NEAR(elapsed(kMegabyte), 400 + 9000, 0.1);
  EXPECT_NEAR(elapsed(kMegabyte - 1), 5000 + 450 + 9000, 0.1);
}

TEST(ProbedReplay, ALinkTakesOneMessageAtATime) {
  Machine machine = slow_machine();
  machine.network.send_overhead = machine.network.receive_overhead = straight(0.1, 0.1);
  machine.network.eager_limit = kMegabyte;
  Simulation gather(9);
  for (Rank rank = 1; rank < 9; ++rank) {
    gather.send(rank, 0, 1, kMegabyte);
    gather.receive(rank, 0, 2);
  }
  EXPECT_NEAR(micros_on(machine, gather), 500 + 7 * 450, 0.1);
}

TEST(ProbedReplay, ACollectiveGrowsWithItsTree) {
  for (const auto& [ranks, depth] : {std::pair{1, 0}, {2, 1}, {5, 3}, {16, 4}}) {
    Simulation program(ranks);
    for (int step = 0; step < 10; ++step) program.allreduce(1);
    EXPECT_NEAR(micros_on(slow_machine(), program), 10 * 15 * depth, 0.1);
  }
}

TEST(ProbedReplay, PricesMessagesWithinAHostAndToOneselfApart) {
  Machine machine = slow_machine();
  machine.hosts = 2;
  machine.within_host = Network{.ranks = 2, .pingpong = straight(1, 100)};
  for (const auto& [other, micros] : {std::pair{0, 0.3}, {1, 1.0}, {2, 10.0}}) {
    Simulation program(4, {.latency = 300});
    bounce(program, 0, other, 8);
    EXPECT_NEAR(micros_on(machine, program, 2) / 200, micros, 0.01);
  }
}

TEST(ProbedReplay, AFullMachineHasTheTimesOfAllPairs) {
  Machine machine = slow_machine();
  machine.network.ranks = 4;
  machine.network.all_pairs = straight(30, 1500);
  for (const auto& [ranks, micros] : {std::pair{2, 10}, {4, 30}, {8, 30}}) {
    Simulation program(ranks);
    for (Rank rank = 0; rank < ranks; rank += 2) bounce(program, rank, rank + 1, 8);
    EXPECT_NEAR(micros_on(machine, program) / 200, micros, 0.01);
  }
}

TEST(ProbedReplay, RefusesAMachineWithoutMessages) {
  Simulation program(2);
  bounce(program, 0, 1, 8);
  EXPECT_THROW(micros_on({}, program), Error);
  Machine cut_short = slow_machine();
  cut_short.network.pingpong.points.pop_back();
  EXPECT_THROW(link_for(cut_short, true), Error);
}

TEST(Prices, ACurveThatEndsEarlyGrowsAsPingPongDoes) {
  Network network = slow_machine().network;
  network.exchange.points.pop_back();
  EXPECT_NEAR(Prices(network, 2).message(2 * kMegabyte).crossed, 1.2 * 1'000'000, 1);
}

TEST(MessageFit, TellsLatencyFromBandwidthAndASlowRunFromASlowMachine) {
  const auto fit = [](std::uint64_t bytes, Nanos latency) {
    Simulation program(2, {.latency = latency});
    bounce(program, 0, 1, bytes);
    const auto run = program.finish();
    return fit_messages(test::report_on(run), slow_machine());
  };
  const MessageFit small = fit(8, 100'000), large = fit(kMegabyte, 100'000);
  EXPECT_NEAR(*small.latency_share, 1, 1e-9);
  EXPECT_NEAR(*small.transfers_in_run, 200 * 100'000, 10);
  EXPECT_NEAR(*small.transfers_on_machine, 200 * 10'000, 10);
  EXPECT_NE(small.verdict.find("which transport MPI uses"), std::string::npos);
  EXPECT_NE(small.verdict.find("fewer and larger"), std::string::npos);
  EXPECT_EQ(small.half_size, 32 << 10);
  ASSERT_EQ(large.sizes.size(), 1);
  EXPECT_EQ(large.sizes[0].sent.count, 200);
  EXPECT_NEAR(large.sizes[0].share_of_best, 1, 1e-9);
  EXPECT_NE(large.verdict.find("had a faster network"), std::string::npos);
  EXPECT_NE(large.verdict.find("send less"), std::string::npos);
}

TEST(MessageFit, DoesNotBlameOneMessageForTheCostOfCollectives) {
  Simulation program(2, {.latency = 15'000});
  program.send(0, 1, 1);
  program.receive(0, 1, 2);
  for (int step = 0; step < 100; ++step) program.allreduce(3);
  const auto run = program.finish();
  EXPECT_EQ(fit_messages(test::report_on(run), slow_machine()).verdict,
            "Transfers cost this run 1.51 ms; on the probed machine they need 1.51 ms.");
}

Machine random_machine(std::mt19937& random) {
  const auto figure = [&] {
    const double median = std::lognormal_distribution(-12.0, 2.0)(random);
    return Figure{median, 0.9 * median, 1.2 * median, 3 * median,
                  static_cast<std::uint32_t>(random() % 999)};
  };
  const auto pace = [&] {
    return Pace{figure(), random() % 2 ? std::optional(figure()) : std::nullopt};
  };
  const auto network = [&] {
    Network made{6};
    for (const NamedCurve& named : kCurves) {
      for (std::uint64_t bytes = 8; random() % 4 != 0 && bytes < kMegabyte; bytes *= 4)
        (made.*named.curve).points.push_back({bytes, figure()});
    }
    if (random() % 2) made.eager_limit = random() % 2 * 4096;
    return made;
  };
  Machine machine{"node \"1\"", "", "MPI", "today", 6, 2, 1e-9, 2e-8, {"a warning"}, network()};
  if (random() % 2) machine.within_host = network();
  if (random() % 2) machine.between_hosts = network();
  machine.fma = pace();
  machine.memory = {{"L1", 32768, 16384, pace(), pace()}, {"memory", 0, kMegabyte, pace(), pace()}};
  if (random() % 2) machine.noise = {figure(), 0.01, 0.02, 1e-3};
  return machine;
}

TEST(MachineFile, ReadsWhatItWrote) {
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    const Machine machine = random_machine(random);
    EXPECT_EQ(parse_machine(machine_json(machine)), machine);
    EXPECT_EQ(parse_machine("\xEF\xBB\xBF" + machine_json(machine) + "\r\n"), machine);
  }
}

TEST(MachineFile, HasNullForATimerThatWasNotMeasured) {
  EXPECT_NE(machine_json(slow_machine()).find("\"resolution_s\": null"), std::string::npos);
}

TEST(MachineFile, NamesTheFault) {
  const auto fault = [](const std::string& text) -> std::string {
    try {
      parse_machine(text);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  const std::string start = R"({"format": "parallax-machine", "version": )";
  const auto sizes = [&](const std::string& list) {
    return fault(start + R"(1, "pingpong": {"sizes": [)" + list + "]}}");
  };
  const std::string point = R"({"bytes": 8, "time_s": {"median": 1e-6}})";
  EXPECT_EQ(sizes(point), "");
  EXPECT_EQ(sizes(point + "," + point), "pingpong.sizes[1].bytes must be above the size before it");
  EXPECT_TRUE(sizes(R"({"bytes": 8, "time_s": {"median": 0}})")
                  .starts_with("pingpong.sizes[0].time_s.median must be a number"));
  EXPECT_EQ(fault(start + "2}"), "it has version 2, and this Parallax reads up to 1");
  EXPECT_TRUE(fault(start).starts_with("it is not JSON"));
  EXPECT_TRUE(fault("[]").starts_with("it is not a machine file"));
  EXPECT_EQ(fault(std::string(100'000, '[')), "it is nested too deeply");
}

TEST(MachineComparison, NeedsAGapBeyondTheIntervals) {
  const auto verdict = [](Figure latency) {
    Machine first, second;
    first.network.pingpong.points = {{8, {1, 0.99, 1.01, 2, 99}}};
    second.network.pingpong.points = {{8, latency}};
    return compare_machines(first, second).figures.at(0).verdict;
  };
  EXPECT_EQ(verdict(exactly(1.05)), Difference::Verdict::same);
  EXPECT_EQ(verdict({1.5, 1, 2, 3, 99}), Difference::Verdict::same);
  EXPECT_EQ(verdict(exactly(1.5)), Difference::Verdict::worse);
  EXPECT_EQ(verdict(exactly(0.5)), Difference::Verdict::better);
}

TEST(Conclusions, CallOnlyASlowBlasSlow) {
  for (const auto& [dgemm, is_slow] : {std::pair{3e9, true}, {35e9, false}}) {
    const Machine machine{.ranks = 2, .fma = {exactly(40e9)}, .dgemm = {exactly(dgemm)}};
    EXPECT_EQ(conclusions(machine).at(0).find("is slow") != std::string::npos, is_slow);
  }
}

}  // namespace
}  // namespace parallax::machine
