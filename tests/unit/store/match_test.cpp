#include <gtest/gtest.h>

#include <random>
#include <set>

#include "store/match/walk.h"
#include "tests/support/simulation.h"

namespace parallax::test {
namespace {

/// For each message, when its send began and when its receive was posted.
using Pairs = std::set<std::pair<Nanos, Nanos>>;

Pairs pairs_of(const parallax::Run& run) {
  Pairs pairs;
  for_each_message(run, [&](const MatchedMessage& message) {
    EXPECT_TRUE(pairs.emplace(message.send.start.begin, message.receive.start.begin).second);
  });
  return pairs;
}

Part post(RequestId request, Rank peer = kAny, std::int32_t tag = kAny) {
  return {PartKind::receive_post, 0, 0, request, peer, tag, kWorldComm};
}

TEST(Matching, FollowsPostingOrderWhateverTheOrderOfCompletion) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    RunBuilder builder(3, 1 + random() % 9);
    Pairs truth;
    std::vector<Part> open;
    std::set<RequestId> used;
    Nanos time = 0;
    const auto complete_one = [&] {
      std::swap(open[random() % open.size()], open.back());
      builder.mpi(0, "MPI_Wait", {time += 2, time + 1}, {open.back()});
      used.erase(open.back().request);
      open.pop_back();
    };
    for (int message = 0; message < 100; ++message) {
      const auto sender = static_cast<Rank>(1 + random() % 2);
      const auto tag = static_cast<std::int32_t>(random() % 2);
      RequestId request = 1;
      while (!used.insert(request).second) ++request;
      builder.mpi(sender, "MPI_Send", {time += 2, time + 1}, {send_to(0, 8, tag)});
      builder.mpi(0, "MPI_Irecv", {time += 2, time + 1},
                  {random() % 2 == 0 ? post(request) : post(request, sender, tag)});
      truth.emplace(time - 2, time);
      open.push_back(receive_from(sender, 8, tag, request));
      while (!open.empty() && random() % 3 == 0) complete_one();
    }
    while (!open.empty()) complete_one();
    const parallax::Run run = builder.finish();
    ASSERT_EQ(pairs_of(run), truth) << seed;
    ASSERT_EQ(match::walk(run, {}).unmatched, 0U);
  }
}

TEST(Matching, AWildcardKeepsItsPlaceThoughItCompletesLast) {
  RunBuilder builder(2, 100);
  Pairs truth{{0, 1}};
  builder.mpi(1, "MPI_Send", {0, 1}, {send_to(0, 8)});
  builder.mpi(0, "MPI_Irecv", {1, 2}, {post(1)});
  for (Nanos time = 10; time < 30'000; time += 10) {
    builder.mpi(1, "MPI_Send", {time, time + 1}, {send_to(0, 8)});
    builder.mpi(0, "MPI_Irecv", {time + 1, time + 2}, {post(2)});
    builder.mpi(0, "MPI_Wait", {time + 2, time + 3}, {receive_from(1, 8, 0, 2)});
    truth.emplace(time, time + 1);
  }
  builder.mpi(0, "MPI_Wait", {40'000, 40'001}, {receive_from(1, 8, 0, 1)});
  EXPECT_EQ(pairs_of(builder.finish()), truth);
}

TEST(Matching, ACancelledReceiveTakesNoMessageAndAReleasedOneDoes) {
  RunBuilder builder(2);
  builder.mpi(0, "MPI_Irecv", {1, 2}, {post(1, 1, 0)});
  builder.mpi(0, "MPI_Cancel", {2, 3});
  builder.mpi(0, "MPI_Wait", {3, 4}, {{.kind = PartKind::cancelled, .request = 1}});
  builder.mpi(0, "MPI_Irecv", {5, 6}, {post(1, 1, 0)});
  builder.mpi(0, "MPI_Request_free", {6, 7}, {{PartKind::released, 0, 0, 1, 1, 0, kWorldComm}});
  builder.mpi(0, "MPI_Recv", {8, 30}, {receive_from(1, 8)});
  builder.mpi(1, "MPI_Send", {10, 11}, {send_to(0, 8)});
  builder.mpi(1, "MPI_Isend", {20, 21}, {send_to(0, 8, 0, 7)});
  const parallax::Run run = builder.finish();
  EXPECT_EQ(pairs_of(run), (Pairs{{10, 5}, {20, 8}}));
  EXPECT_EQ(match::walk(run, {}).unmatched, 0U);
}

TEST(Matching, AnotherThreadMayReuseARequestBeforeItsWaitReturns) {
  RunBuilder builder(2);
  ThreadWriter& worker = builder.writer().add_thread({.process = 0});
  const auto call = [&](const char* name, Span span, Part part) {
    worker.call(builder.writer().region({name, Activity::mpi}), kUnknownSite, span, {&part, 1});
  };
  builder.mpi(1, "MPI_Send", {0, 1}, {send_to(0, 8, 1)});
  builder.mpi(1, "MPI_Send", {2, 3}, {send_to(0, 8, 2)});
  builder.mpi(0, "MPI_Irecv", {4, 5}, {post(1)});
  call("MPI_Irecv", {10, 20}, post(1));
  builder.mpi(0, "MPI_Wait", {12, 25}, {receive_from(1, 8, 1, 1)});
  builder.mpi(0, "MPI_Wait", {30, 31}, {receive_from(1, 8, 2, 1)});
  worker.end(40);
  EXPECT_EQ(pairs_of(builder.finish()), (Pairs{{0, 4}, {2, 10}}));
}

TEST(Matching, MessagesDroppedByStartAreCountedOff) {
  RunBuilder builder(2);
  builder.mpi(0, "MPI_Send", {10, 11}, {send_to(1, 8)});
  builder.mpi(1, "MPI_Recv", {5, 6}, {receive_from(0, 8)});
  builder.mpi(1, "MPI_Recv", {7, 12}, {receive_from(0, 8)});
  parallax::Run run = builder.finish();
  run.threads[0].skipped.counts = {send_to(1, 5)};
  run.threads[1].skipped.counts = {receive_from(0, 4)};
  EXPECT_EQ(pairs_of(run), (Pairs{{10, 7}}));
}

TEST(Matching, AReceiveThatNobodySentHoldsNobodyUp) {
  RunBuilder builder(2);
  builder.mpi(0, "MPI_Recv", {1, 2}, {receive_from(1, 8, 99)});
  builder.mpi(0, "MPI_Send", {3, 4}, {send_to(1, 8)});
  builder.mpi(1, "MPI_Recv", {0, 5}, {receive_from(0, 8)});
  const parallax::Run run = builder.finish();
  EXPECT_EQ(pairs_of(run), (Pairs{{3, 0}}));
  EXPECT_EQ(match::walk(run, {}).unmatched, 1U);
  EXPECT_EQ(match::walk(run, {}).repair.violations, 0U);
}

TEST(ClockRepair, NoCallReturnsBeforeWhatItNeeds) {
  Simulation simulation(4, {.latency = 10, .clocks = {{700}, {0}, {300, 1e-2}, {5000}}});
  for (int step = 0; step < 200; ++step) {
    for (Rank rank = 0; rank < 4; ++rank) simulation.send(rank, (rank + 1) % 4, 1);
    for (Rank rank = 0; rank < 4; ++rank) simulation.work(rank, 100);
    for (Rank rank = 0; rank < 4; ++rank) simulation.receive((rank + 3) % 4, rank, 2);
    if (step % 50 == 49) simulation.allreduce(3);
  }
  struct Checker {
    int needs = 0;
    void enter(const match::Call& /*call*/, std::span<const match::Mark> /*marks*/) {}
    void leave(const match::Call& call, std::span<const match::Edge> edges) {
      for (const match::Edge& edge : edges) {
        needs += edge.certain && edge.time <= call.span.end ? 1 : 0;
      }
    }
  } checker;
  const match::WalkResult result = match::walk(
      simulation.finish(), {.readers = {[&](const match::Batch& batch) { batch.play(checker); }}});
  EXPECT_EQ(checker.needs, 4 * 204);
  EXPECT_GT(result.repair.violations, 0U);
  // The largest offset, less the latency, plus at most what the drifting clock gains.
  EXPECT_GE(result.repair.largest_shift, 4980);
  EXPECT_LE(result.repair.largest_shift, 5250);
}

}  // namespace
}  // namespace parallax::test
