#include <gtest/gtest.h>

#include <random>

#include "analysis/clocks.h"
#include "analysis/prediction.h"
#include "analysis/report.h"
#include "tests/support/simulation.h"

namespace parallax::test {
namespace {

constexpr Nanos kLatency = 700;

/// Writes a random program, and keeps the plain reference: each wait by its definition, and each
/// rank's time on a network that costs nothing.
class RandomProgram {
 public:
  RandomProgram(unsigned seed, int steps, const std::vector<ClockMap>& clocks = {})
      : random_(seed),
        ranks_(clocks.empty() ? static_cast<Rank>(2 + random_() % 5)
                              : static_cast<Rank>(clocks.size())),
        simulation(ranks_, {.latency = kLatency, .clocks = clocks}),
        waits(ranks_),
        ideal(ranks_) {
    for (int step = 0; step < steps; ++step) {
      for (Rank rank = 0; rank < ranks_; ++rank) work(rank);
      const auto kind = random_() % 8;
      kind < 3    ? message(kind == 0)
      : kind == 3 ? gather_by_waitall()
                  : meet(static_cast<Pattern>(kind - 4));
    }
  }

 private:
  std::mt19937 random_;
  Rank ranks_;

 public:
  Simulation simulation;
  std::vector<WaitTimes> waits;
  std::vector<Nanos> ideal;

 private:
  Rank any_rank() { return static_cast<Rank>(random_() % ranks_); }
  Nanos now(Rank rank) const { return simulation.now(rank); }
  void work(Rank rank) {
    const auto time = static_cast<Nanos>(1 + random_() % 200'000);
    simulation.work(rank, time);
    ideal[rank] += time;
  }
  void wait(Rank rank, WaitKind kind, Nanos until) {
    waits[rank][static_cast<std::size_t>(kind)] += std::max<Nanos>(0, until - now(rank));
  }

  void message(bool synchronous) {
    const Rank from = any_rank();
    const Rank to = (from + 1 + any_rank() % (ranks_ - 1)) % ranks_;
    wait(to, WaitKind::late_sender, now(from));
    ideal[to] = std::max(ideal[to], ideal[from]);
    if (synchronous) {
      wait(from, WaitKind::late_receiver, now(to));
      ideal[from] = ideal[to];
      return simulation.handshake(from, to, 10);
    }
    simulation.send(from, to, 12);
    simulation.receive(from, to, 13);
  }

  void gather_by_waitall() {
    const Rank root = any_rank();
    std::vector<Part> receives;
    Nanos last = 0;
    for (Rank rank = 0; rank < ranks_; ++rank) {
      if (rank == root) continue;
      const RequestId request = rank + 1;
      simulation.call(root, "MPI_Irecv", 0,
                      {{PartKind::receive_post, 0, 0, request, kAny, 5, kWorldComm}}, 20);
      simulation.call(rank, "MPI_Send", 0, {send_to(root, 8, 5)}, 21);
      receives.push_back(receive_from(rank, 8, 5, request));
      last = std::max(last, now(rank));
      ideal[root] = std::max(ideal[root], ideal[rank]);
    }
    wait(root, WaitKind::late_sender, last);
    simulation.call(root, "MPI_Waitall", last + kLatency, receives, 22);
  }

  void meet(Pattern pattern) {
    constexpr std::array kNames{"MPI_Barrier", "MPI_Iallreduce", "MPI_Bcast", "MPI_Reduce"};
    constexpr std::array kKinds{WaitKind::at_barrier, WaitKind::at_nxn, WaitKind::late_broadcast,
                                WaitKind::early_reduce};
    const auto index = static_cast<std::size_t>(pattern);
    const Rank root = pattern >= Pattern::one_to_all ? any_rank() : kNoRank;
    Nanos last = 0;
    Nanos first_other = kNever;
    for (Rank rank = 0; rank < ranks_; ++rank) {
      last = std::max(last, now(rank));
      if (rank != root) first_other = std::min(first_other, now(rank));
    }
    const bool from_root = pattern == Pattern::one_to_all;
    const Nanos needed = from_root ? now(root) : last;
    const Nanos ideal_needed = from_root ? ideal[root] : std::ranges::max(ideal);
    for (Rank rank = 0; rank < ranks_; ++rank) {
      std::vector parts{collective(pattern, ranks_, root)};
      const char* name = kNames[index];
      if (pattern == Pattern::all_to_all) {
        simulation.call(rank, name, 0, {collective(pattern, ranks_, root, 9)}, 30);
        work(rank);
        parts = {{.kind = PartKind::done, .request = 9}};
        name = "MPI_Wait";
      }
      const bool needs = root == kNoRank || (rank == root) != from_root;
      if (needs) wait(rank, kKinds[index], rank == root ? first_other : needed);
      if (needs) ideal[rank] = std::max(ideal[rank], ideal_needed);
      simulation.call(rank, name, needs ? needed + kLatency : 0, parts, 31);
    }
  }
};

TEST(Waits, AndTheIdealNetworkEqualAPlainReference) {
  for (unsigned seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    // The long run makes the tree of paths compact itself.
    RandomProgram program(seed, seed == 0 ? 30'000 : 60);
    const parallax::Run run = program.simulation.finish();
    const Report report = report_on(run);
    const Diagnosis& diagnosis = *report.diagnosis;
    for (Rank rank = 0; rank < run.ranks(); ++rank) {
      WaitTimes found = diagnosis.waits_by_rank[rank];
      found[static_cast<std::size_t>(WaitKind::wrong_order)] = 0;
      ASSERT_EQ(found, program.waits[rank]) << rank;
    }
    EXPECT_EQ(diagnosis.ideal_network_time, std::ranges::max(program.ideal));
    EXPECT_EQ(diagnosis.critical_path.computing + diagnosis.critical_path.other,
              report.window.span.length());
    EXPECT_EQ(predict(run, report.window, {}).elapsed, report.window.span.length());
    EXPECT_EQ(report.unmatched, 0U);

    const Report part = report_on(run, "0.001:0.003");
    EXPECT_EQ(predict(run, part.window, {}).elapsed, 2'000'000);
    EXPECT_NEAR(*part.efficiency.serialisation * *part.efficiency.transfer,
                *part.efficiency.communication, 1e-9);
  }
}

TEST(Waits, AreThoseOfTheTrueRunThoughAHostIsOffAndDrifts) {
  RandomProgram program(1, 3000, {{}, {5'000'000, 50e-6}, {}});
  parallax::Run run = program.simulation.finish();
  const Scratch scratch;
  align_clocks(run, Cache(scratch / "cache"));
  const Report report = report_on(run);
  for (Rank rank = 0; rank < 3; ++rank) {
    for (std::size_t kind = 0; kind < kWaitKindCount; ++kind) {
      if (kind == static_cast<std::size_t>(WaitKind::wrong_order)) continue;
      const Nanos truth = program.waits[rank][kind];
      EXPECT_NEAR(report.diagnosis->waits_by_rank[rank][kind], truth, truth / 100.0);
    }
  }
}

TEST(Waits, WrongOrderAndScansAreNamed) {
  RunBuilder builder(2);
  builder.mpi(0, "MPI_Send", {10, 11}, {send_to(1, 8, 1)});
  builder.mpi(0, "MPI_Send", {100, 101}, {send_to(1, 8, 2)});
  builder.mpi(1, "MPI_Recv", {20, 105}, {receive_from(0, 8, 2)}, 7);
  builder.mpi(1, "MPI_Recv", {106, 107}, {receive_from(0, 8, 1)});
  builder.mpi(1, "MPI_Scan", {110, 160}, {collective(Pattern::scan, 2)});
  builder.mpi(0, "MPI_Scan", {150, 155}, {collective(Pattern::scan, 2)});
  const parallax::Run run = builder.finish();
  const Diagnosis diagnosis = *report_on(run).diagnosis;
  EXPECT_EQ(diagnosis.waits, (WaitTimes{80, 80, 0, 0, 0, 0, 0, 40}));
  EXPECT_EQ(run.sites[diagnosis.wait_sites.at(0).place.site].line, 7U);
}

TEST(Waits, OfTwoThreadsInOneReceiveTheFirstToReturnHadTheFirstMessage) {
  RunBuilder builder(2);
  ThreadWriter& worker = builder.writer().add_thread({.process = 0});
  const Part part = receive_from(1, 8);
  builder.mpi(0, "MPI_Recv", {10, 310}, {part});
  worker.call(builder.writer().region({"MPI_Recv", Activity::mpi}), kUnknownSite, {20, 110},
              {&part, 1});
  worker.end(400);
  builder.mpi(1, "MPI_Send", {100, 101}, {send_to(0, 8)});
  builder.mpi(1, "MPI_Send", {300, 301}, {send_to(0, 8)});
  const parallax::Run run = builder.finish(400);
  const Diagnosis diagnosis = *report_on(run).diagnosis;
  EXPECT_EQ(diagnosis.waits[0], 290 + 80);
  EXPECT_EQ(diagnosis.clock_violations, 0U);
}

class Hang : public testing::Test {
 protected:
  explicit Hang(Rank ranks = 3) : builder_(ranks) {}

  void stop(Rank rank, const char* call, const std::vector<Part>& parts) {
    format::ThreadStateRecord& state = builder_.thread(rank).state();
    state.fate = Fate::last_seen;
    if (call == nullptr) return;
    state.unfinished = {builder_.writer().region({call, Activity::mpi}),
                        builder_.writer().site({"main", "app.c", 10U + rank}), 100, parts};
  }
  static Part wants(Rank peer) {
    return {PartKind::receive_post, 0, 0, kNoRequest, peer, 0, kWorldComm};
  }
  Report finish() {
    run_ = builder_.finish(1'000'000'000);
    return report_on(run_);
  }

 private:
  RunBuilder builder_;
  parallax::Run run_;
};

TEST_F(Hang, ACycleIsNamedWithoutThoseWhoPileUpBehindIt) {
  stop(0, "MPI_Barrier", {collective(Pattern::barrier, 3)});
  stop(1, "MPI_Recv", {wants(2)});
  stop(2, "MPI_Recv", {wants(1)});
  const Report report = finish();
  EXPECT_EQ(report.findings.at(0).cause, Cause::deadlock);
  EXPECT_EQ(report.findings.at(0).location.line, 11U);
  EXPECT_EQ(report.deadlock_cycle, (std::vector{1, 2}));
  EXPECT_EQ(report.waiters.at(0).waits_for, (std::vector{1, 2}));
}

TEST_F(Hang, DifferentCollectivesAreADeadlock) {
  stop(0, "MPI_Barrier", {collective(Pattern::barrier, 3)});
  stop(1, "MPI_Barrier", {collective(Pattern::barrier, 3)});
  stop(2, "MPI_Allreduce", {collective(Pattern::all_to_all, 3)});
  EXPECT_EQ(finish().deadlock_cycle, (std::vector{0, 2}));
}

TEST_F(Hang, ARankThatStillComputesIsNoDeadlock) {
  stop(0, "MPI_Recv", {wants(1)});
  stop(1, "MPI_Recv", {wants(kAny)});
  stop(2, nullptr, {});
  const Report report = finish();
  EXPECT_EQ(std::ranges::count(report.findings, Cause::deadlock, &Finding::cause), 0);
  EXPECT_NE(report.who_waited.find("rank 0 waited in MPI_Recv in main at app.c:10 for rank 1"),
            std::string::npos)
      << report.who_waited;
}

TEST_F(Hang, CallsThatWereAboutToMeetAreNoDeadlock) {
  for (Rank rank = 0; rank < 3; ++rank)
    stop(rank, "MPI_Sendrecv", {send_to((rank + 1) % 3, 0), wants((rank + 2) % 3)});
  const Report report = finish();
  EXPECT_TRUE(report.waiters.empty());
  EXPECT_TRUE(report.findings.empty());
}

/// The lower half is in a barrier, and each of the others receives from the next.
class WideHang : public Hang {
 protected:
  static constexpr Rank kRanks = 200;

  WideHang() : Hang(kRanks) {
    for (Rank rank = 0; rank < kRanks - 1; ++rank) {
      rank < kRanks / 2 ? stop(rank, "MPI_Barrier", {collective(Pattern::barrier, kRanks)})
                        : stop(rank, "MPI_Recv", {wants(rank + 1)});
    }
  }
};

TEST_F(WideHang, TheDeadlockIsFoundBeyondTheRanksThatAreListed) {
  stop(kRanks - 1, "MPI_Recv", {wants(kRanks - 2)});
  const Report report = finish();
  EXPECT_EQ(report.deadlock_cycle, (std::vector{kRanks - 2, kRanks - 1}));
  EXPECT_EQ(report.waiters.at(0).waits_for.size(), 64U);
  EXPECT_NE(report.findings.at(0).evidence.find("In all, 200 ranks"), std::string::npos);
}

TEST_F(WideHang, OneRankThatComputesCouldFreeThemAll) {
  stop(kRanks - 1, nullptr, {});
  const Report report = finish();
  EXPECT_EQ(std::ranges::count(report.findings, Cause::deadlock, &Finding::cause), 0);
  EXPECT_NE(report.who_waited.find("for ranks 100-199"), std::string::npos) << report.who_waited;
}

}  // namespace
}  // namespace parallax::test
