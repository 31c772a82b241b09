#include <gtest/gtest.h>

#include <random>

#include "analysis/openmp/from_totals.h"
#include "analysis/report.h"
#include "tests/support/exports.h"
#include "tests/support/random_run.h"
#include "tests/support/team.h"

namespace parallax::test {
namespace {

constexpr Nanos kMicro = 1000;
constexpr Nanos kMilli = 1000 * kMicro;
constexpr int kThreads = 4;

/// What one rank does in a step; `cured` picks the twin.
using RankStep = std::function<void(Simulation&, Team&, Rank, bool cured)>;

struct HybridRun {
  HybridRun(Rank ranks, const RankStep& step, bool cured = false) : simulation(ranks) {
    for (Rank rank = 0; rank < ranks; ++rank)
      teams.emplace_back(simulation, rank, kThreads, kMicro);
    for (int count = 0; count < 10; ++count) {
      for (Rank rank = 0; rank < ranks; ++rank) step(simulation, teams[rank], rank, cured);
      if (ranks > 1) simulation.allreduce(90);
    }
    for (Team& team : teams) team.end();
    run = simulation.finish();
    report = make_report(run, choose_window(run, {}));
  }
  Nanos elapsed() const { return report.window.span.length(); }

  Simulation simulation;
  std::deque<Team> teams;
  parallax::Run run;
  Report report;
};

void even_region(Team& team, std::uint32_t line, Nanos time) {
  team.fork(line);
  team.work_all(time);
  team.join();
}

void triangle(Team& team, bool even) {
  for (int thread = 0; thread < team.size(); ++thread)
    team.work(thread, (even ? 4 : 2 * thread + 1) * kMilli);
}

struct Fault {
  const char* name;
  Cause cause;
  std::uint32_t line;
  Rank ranks;
  RankStep step;
};

std::vector<Fault> faults_of_one_rank() {
  return {
      {"triangle", Cause::openmp_imbalance, 10, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         team.fork(10);
         triangle(team, cured);
         team.join();
       }},
      {"second_loop", Cause::openmp_imbalance, 14, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         team.fork(10);
         team.work_all(3 * kMilli);
         team.barrier(12);
         triangle(team, cured);
         team.barrier(14);
         team.join();
       }},
      {"serial", Cause::serial_section, 10, 1,
       [](Simulation& simulation, Team& team, Rank, bool cured) {
         simulation.work(0, cured ? 0 : 4 * kMilli);
         even_region(team, 10, (cured ? 3 : 2) * kMilli);
       }},
      {"single", Cause::serial_section, 12, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         team.fork(10);
         cured ? team.work_all(kMilli) : team.work(2, 4 * kMilli);
         team.barrier(12);
         team.work_all(2 * kMilli);
         team.join();
       }},
      {"small_team", Cause::serial_section, 20, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         even_region(team, 10, kMilli);
         team.fork(20, cured ? kThreads : 2);
         team.work_all(8 * kMilli / team.size());
         team.join();
       }},
      {"unfair_lock", Cause::lock_contention, 12, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         team.fork(10);
         for (int turn = 0; turn < 5 * kThreads; ++turn)
           cured ? team.work(turn / 5, kMilli) : team.critical(turn / 5, 12, kMilli);
         team.join();
       }},
      {"small_regions", Cause::openmp_overhead, 10, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         for (int pass = 0; pass < (cured ? 1 : 100); ++pass)
           even_region(team, 10, (cured ? 100 : 1) * kMicro);
       }},
      {"small_chunks", Cause::openmp_overhead, 10, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         team.fork(10);
         for (int chunk = 0; chunk < 100 * kThreads; ++chunk) {
           if (!cured) team.next_chunk(chunk % kThreads, kMicro);
           team.work(chunk % kThreads, kMicro);
         }
         team.join();
       }},
      {"small_tasks", Cause::openmp_overhead, 10, 1,
       [](Simulation&, Team& team, Rank, bool cured) {
         team.fork(10);
         for (int task = 0; task < 100 * kThreads; ++task)
           team.task(task % kThreads, cured ? 0 : kMicro, kMicro);
         team.join();
       }},
      // The other ranks wait in MPI for the one whose threads are uneven.
  };
}

std::vector<Fault> hybrid_faults() {
  return {
      {"one_rank_s_threads", Cause::openmp_imbalance, 10, 3,
       [](Simulation&, Team& team, Rank rank, bool cured) {
         team.fork(10);
         triangle(team, cured || rank != 1);
         team.join();
       }},
      // Rank 0's uneven threads cost nothing, because it waits for rank 1 anyway.
      {"one_rank_s_work", Cause::load_imbalance, 90, 2,
       [](Simulation&, Team& team, Rank rank, bool cured) {
         team.fork(10);
         triangle(team, rank != 0);
         team.work_all((cured ? (rank == 0 ? 3500 : 6500) : 10'000 * rank) * kMicro);
         team.join();
       }},
      {"serial_on_one_rank", Cause::serial_section, 10, 2,
       [](Simulation& simulation, Team& team, Rank rank, bool cured) {
         simulation.work(rank, rank != 0 ? 0 : (cured ? 2 : 8) * kMilli);
         even_region(team, 10, 100 * kMicro);
       }},
      {"serial_after_different_calls", Cause::serial_section, 10, 2,
       [](Simulation& simulation, Team& team, Rank rank, bool cured) {
         rank == 0 ? simulation.send(0, 1, 5) : simulation.receive(0, 1, 6);
         simulation.work(rank, (cured ? 1 : 4) * kMilli);
         even_region(team, 10, kMilli);
       }},
  };
}

std::vector<Fault> faults() {
  std::vector<Fault> all = faults_of_one_rank();
  std::ranges::move(hybrid_faults(), std::back_inserter(all));
  return all;
}

TEST(OpenMp, EachFaultGivesOneFindingThatGainsWhatItsTwinSaves) {
  for (const Fault& fault : faults()) {
    SCOPED_TRACE(fault.name);
    const HybridRun ill(fault.ranks, fault.step);
    const HybridRun twin(fault.ranks, fault.step, true);
    std::string all;
    for (const Finding& finding : ill.report.findings) all += finding.headline + "\n";
    EXPECT_EQ(ill.report.findings.size(), 1U) << all;
    if (ill.report.findings.empty()) continue;
    const Finding& first = ill.report.findings.front();
    EXPECT_STREQ(name_of(first.cause), name_of(fault.cause));
    EXPECT_EQ(first.location.line, fault.line);
    EXPECT_NEAR(ratio(first.gain, ill.elapsed() - twin.elapsed()), 1, 0.03);
  }
}

TEST(OpenMp, TotalsAloneNameTheCauseAndItsSize) {
  for (const Fault& fault : faults()) {
    if (fault.ranks != 1 || fault.name == std::string("single") ||
        fault.name == std::string("small_team"))
      continue;  // these look like uneven work
    SCOPED_TRACE(fault.name);
    const HybridRun ill(1, fault.step);
    const Finding first = std::ranges::max(openmp::estimate_findings(ill.run, ill.report.profile),
                                           {}, &Finding::gain);
    EXPECT_STREQ(name_of(first.cause), name_of(fault.cause));
    EXPECT_NEAR(ratio(first.gain, ill.report.findings.front().gain), 1, 0.05);
  }
}

TEST(OpenMp, RanksThatCannotBePairedStillGetTheirCause) {
  for (const Fault& fault : faults()) {
    if (!std::string_view(fault.name).starts_with("one_rank_s")) continue;
    HybridRun ill(fault.ranks, fault.step);
    ill.run.unrecorded.partners = true;
    const Report report = make_report(ill.run, ill.report.window);
    EXPECT_STREQ(name_of(report.findings.at(0).cause), name_of(fault.cause));
  }
}

TEST(OpenMp, BalancedThreadsAreHealthyUnlessADeviceIsInUse) {
  HybridRun even(2, [](Simulation&, Team& team, Rank, bool) { even_region(team, 10, kMilli); });
  EXPECT_TRUE(even.report.findings.empty());
  EXPECT_NE(even.report.verdict.find("healthy"), std::string::npos);
  HybridRun uneven(1, faults().front().step);
  for (HybridRun* each : {&even, &uneven}) {
    each->run.unrecorded.devices = true;
    const Report report = make_report(each->run, each->report.window);
    EXPECT_TRUE(report.findings.empty());
    EXPECT_EQ(report.verdict.find("healthy"), std::string::npos);
    EXPECT_NE(report.verdict.find("GPU"), std::string::npos);
  }
}

TEST(OpenMp, HybridEfficiencyHasTheFactorsWorkedOutByHand) {
  // Rank 1 takes 4 ms alone and 7 ms in a triangle; rank 0 only the triangle.
  const HybridRun hybrid(2, [](Simulation& simulation, Team& team, Rank rank, bool) {
    simulation.work(rank, 4 * kMilli * rank);
    team.fork(10);
    triangle(team, false);
    team.join();
  });
  const Efficiency& efficiency = hybrid.report.efficiency;
  EXPECT_NEAR(*efficiency.parallel, 36.0 / 88, 1e-3);
  EXPECT_NEAR(*efficiency.mpi, 9.0 / 11, 1e-3);
  EXPECT_NEAR(*efficiency.openmp, 36.0 / 72, 1e-3);
  EXPECT_NEAR(*efficiency.openmp_serial, 60.0 / 72, 1e-3);
  EXPECT_NEAR(*efficiency.openmp_load_balance, 36.0 / 60, 1e-3);
  EXPECT_NEAR(*efficiency.openmp_overhead, 1, 1e-3);
}

TEST(OpenMp, ThreadsOnOneCoreAreBlamedOnlyIfTheyWaitedForIt) {
  for (const Nanos waited : {kMicro, 50 * kMilli}) {
    Simulation simulation(1);
    Team team(simulation, 0, 3, kMicro, {5});
    even_region(team, 10, 100 * kMilli);
    team.end(waited);
    const parallax::Run run = simulation.finish();
    const Report report = make_report(run, choose_window(run, {}));
    ASSERT_EQ(report.findings.size(), waited == kMicro ? 0U : 1U);
    if (waited == kMicro) continue;
    EXPECT_EQ(report.findings.front().headline, "2 threads share 1 core");
    EXPECT_NEAR(ratio(report.findings.front().gain, waited), 1, 0.01);
  }
}

/// Regions with changing teams, barriers, locks and tasks; and the sums, kept as they are written.
struct RandomTeams {
  explicit RandomTeams(std::uint32_t seed) : random(seed) {
    for (int pass = 0; pass < 12; ++pass) {
      const Nanos serial = pick(3) * pick(1000);
      simulation.work(0, serial);
      serial_time += serial;
      play_region(static_cast<std::uint32_t>(10 * (1 + pick(3))));
    }
    team.end();
    run = simulation.finish();
  }

  void play_region(std::uint32_t line) {
    const Nanos begin = simulation.now(0);
    team.fork(line, static_cast<int>(1 + pick(kThreads)));
    for (Nanos barriers = pick(4); barriers >= 0; --barriers) {
      for (int thread = 0; thread < team.size(); ++thread) {
        const Nanos time = pick(2) + pick(4) * pick(500) + 1;
        const Nanos how = pick(3);
        how == 0   ? team.work(thread, time)
        : how == 1 ? team.critical(thread, 7, time)
                   : team.task(thread, 9, time);
        useful[line][static_cast<std::uint32_t>(thread)] += time;
      }
      if (barriers != 0) team.barrier(line + 1, 100 * (pick(3) - 1));
    }
    team.join();
    times[line] += simulation.now(0) - begin;
    ++counts[line];
  }
  Nanos pick(Nanos below) { return static_cast<Nanos>(random()) % below; }

  std::minstd_rand random;
  Simulation simulation{1};
  Team team{simulation, 0, kThreads, 50 * pick(2)};
  std::map<std::uint32_t, std::map<std::uint32_t, Nanos>> useful;  ///< by line and thread
  std::map<std::uint32_t, Nanos> times;
  std::map<std::uint32_t, std::uint64_t> counts;
  Nanos serial_time = 0;
  parallax::Run run;
};

TEST(OpenMp, RandomTeamsAgreeWithPlainSums) {
  for (std::uint32_t seed = 1; seed <= 100; ++seed) {
    SCOPED_TRACE(seed);
    RandomTeams expected(seed);
    const OpenMpProfile found = *make_report(expected.run, choose_window(expected.run, {})).openmp;
    EXPECT_EQ(found.barrier_wait, expected.team.barrier_wait());
    ASSERT_EQ(found.regions.size(), expected.times.size());
    for (const ParallelRegion& region : found.regions) {
      const std::uint32_t line = location_of(expected.run, region.place).line;
      EXPECT_EQ(region.time, expected.times[line]);
      EXPECT_EQ(region.count, expected.counts[line]);
      std::map<std::uint32_t, Nanos> useful;
      for (const ThreadWork& work : region.threads) useful[work.thread] = work.useful;
      EXPECT_EQ(useful, expected.useful[line]);
      const Nanos mean = region.time - region.imbalance - region.contention - region.overhead;
      EXPECT_GE(mean * region.largest_team, region.useful - 200);
      EXPECT_LE(mean * region.smallest_team, region.useful);
    }
    Nanos serial = 0;
    for (const SerialStretch& stretch : found.stretches) serial += stretch.useful;
    EXPECT_EQ(serial, expected.serial_time);
  }
}

TEST(OpenMp, AnyWindowHoldsTheProfilesUsefulTime) {
  for (std::uint32_t seed = 1; seed <= 100; ++seed) {
    RandomTeams teams(seed);
    const Nanos begin = Simulation::kStart + teams.pick(teams.run.span.end / 2);
    const Span window{begin, begin + 1 + teams.pick(teams.run.span.end - begin)};
    const Report report =
        make_report(teams.run, choose_window(teams.run, {WindowChoice::Kind::range, window}));
    if (!report.openmp) continue;
    Nanos difference = 0;
    for (const ThreadTime& time : report.profile.threads) difference += time[Activity::compute];
    for (const ParallelRegion& region : report.openmp->regions) difference -= region.useful;
    for (const SerialStretch& stretch : report.openmp->stretches) difference -= stretch.useful;
    EXPECT_EQ(difference, 0) << seed;
  }
}

TEST(OpenMp, ExportsKeepTheReport) {
  for (const std::string format : {"otf2", "parallax", "prv"}) {
    for (std::uint32_t seed = 1; seed <= 5; ++seed) {
      SCOPED_TRACE(format + std::to_string(seed));
      const RandomTeams teams(seed);
      const Exported file({teams.run, teams.run.span}, format, "out." + format);
      const parallax::Run copy = file.open();
      EXPECT_EQ(copy.threads.back().origin, Origin::openmp);
      EXPECT_EQ(comparable_report(copy), comparable_report(teams.run));
    }
  }
}

}  // namespace
}  // namespace parallax::test
