#include <gtest/gtest.h>

#include "export/walk.h"
#include "format/archive.h"
#include "store/messages.h"
#include "tests/support/exports.h"
#include "tests/support/random_run.h"

namespace parallax::test {
namespace {

using exporting::parse_ranks;
using exporting::Selection;

TEST(Selection, RanksAreListsAndRanges) {
  EXPECT_EQ(parse_ranks("6-, 0-1,3 ,1", 8), (std::vector<Rank>{0, 1, 3, 6, 7}));
  for (const char* wrong : {"8", "9-", "3-1", "-1", "1,", "a", "1-2-3", "1.5", "0-99999999999"}) {
    EXPECT_THROW(parse_ranks(wrong, 8), UsageError) << wrong;
  }
}

/// Who sent how much to whom, in a form that shows any wrong pair.
auto pairs(const Run& run, Span window, const std::vector<Rank>& ranks) {
  std::vector<std::tuple<Nanos, Nanos, std::uint64_t>> found;
  for_each_message(run, [&](const MatchedMessage& message) {
    const auto is_selected = [&](Rank rank) {
      return ranks.empty() || std::ranges::count(ranks, rank) != 0;
    };
    if (window.touches(message.send.start) && window.touches(message.receive.done) &&
        is_selected(message.sender) && is_selected(message.receiver)) {
      found.emplace_back(std::max(window.begin, message.send.start.begin),
                         std::min(window.end, message.receive.done.end), message.bytes);
    }
  });
  std::ranges::sort(found);
  return found;
}

TEST(Selection, MessagesKeepTheirPartnersWhateverIsCutAway) {
  std::size_t compared = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const RandomRun random(seed);
    const parallax::Run& run = random.run();
    const Span window{run.span.end / 4, run.span.end / 4 * 3};
    const Exported file({run, window}, seed % 2 == 0 ? "otf2" : "parallax", "out");
    const auto expected = pairs(run, window, {});
    EXPECT_EQ(pairs(file.open(), window, {}), expected) << seed;
    compared += expected.size();
  }
  EXPECT_GT(compared, 500U);
}

TEST(Selection, ACollectiveCutByTheWindowIsLeftOutOnAllRanks) {
  RunBuilder builder(2);
  const Part broadcast{PartKind::collective, 2, 0, kNoRequest, 0, 2, kWorldComm, 8};
  builder.mpi(0, "MPI_Bcast", {10, 20}, {broadcast});
  builder.mpi(1, "MPI_Bcast", {60, 70},
              {broadcast, {.kind = PartKind::collective_gets, .bytes = 8}});
  for (const Rank rank : {0, 1}) builder.mpi(rank, "MPI_Bcast", {80, 90}, {broadcast});
  const parallax::Run run = builder.finish(100);

  const Selection selection(run, {50, 100});
  const exporting::LooseEnds loose_ends(selection);
  ChunkReader reader(run);
  exporting::CallWalk walk(selection, run.threads[1], reader, &loose_ends);
  EXPECT_TRUE(walk.next()->parts.empty());
  EXPECT_EQ(walk.next()->parts.size(), 1U);
}

TEST(Selection, SomeRanksAreRenumberedInOtf2AndKeepTheirNumbersInOurFormat) {
  RunBuilder builder(4);
  builder.mpi(1, "MPI_Sendrecv", {0, 10}, {send_to(3, 8), receive_from(0, 4)});
  builder.mpi(3, "MPI_Recv", {0, 10}, {receive_from(1, 8)});
  const parallax::Run run = builder.finish(20);
  const Selection selection(run, run.span, {1, 3});
  const auto peers = [](const parallax::Run& copy) {
    CallChunk chunk;
    ChunkReader(copy).read(copy.threads[0], copy.threads[0].calls.at(0), chunk);
    EXPECT_FALSE(copy.complete);
    EXPECT_TRUE(copy.unrecorded.partners);
    return std::tuple(copy.ranks(), chunk.parts.at(0).peer, chunk.parts.at(1).peer);
  };
  EXPECT_EQ(peers(Exported(selection, "otf2", "out").open()), std::tuple(2, 1, kNoRank));
  EXPECT_EQ(peers(Exported(selection, "parallax", "out").open()), std::tuple(4, 3, 0));
}

TEST(Selection, SideTracksComeInTimeOrderAndStatesAreClipped) {
  RunBuilder builder(1, 2);
  for (const Nanos time : {50, 0, 90, 30, 40}) builder.thread(0).add(StateRow{time, 15, time});
  const parallax::Run run = builder.finish(110);
  const Selection selection(run, {10, 60});
  ChunkReader reader(run);
  std::vector<StateRow> rows;
  for (exporting::TableWalk<StateRow> walk(selection, run.threads[0], reader); walk.peek();
       walk.pop()) {
    rows.push_back(*walk.peek());
  }
  EXPECT_EQ(rows, (std::vector<StateRow>{{10, 5, 0}, {30, 15, 30}, {40, 15, 40}, {50, 10, 50}}));
}

TEST(OwnFormat, KeepsTotalsSideTracksProgramsAndWhatWasSkipped) {
  RunBuilder builder(
      {{.world = 1}, {.world = 2, .world_size = 2}, {.world = 2, .rank = 1, .world_size = 2}});
  builder.mpi(0, "MPI_Wait", {0, 10});
  builder.mpi(1, "MPI_Send", {0, 10}, {send_to(1, 8)});
  builder.thread(1).skip({10, 90});
  builder.thread(1).state().totals = {{{TotalKind::sent_to, 1, 0, 0, 7, 56}}};
  builder.thread(1).state().stop = format::Stop::size_limit;
  builder.thread(1).add(StateRow{1, 2, 3});
  builder.thread(1).add(MessageRow{4, 0, 5, 6, 2, 0, 9, 8});
  builder.writer().add(format::encode(format::SkippedRecord{1, {send_to(1, 3)}}));
  const parallax::Run run = builder.finish(100);

  const Exported file({run, run.span}, "parallax", "out.plx");
  const parallax::Run copy = file.open();
  EXPECT_EQ(comparable_report(copy), comparable_report(run));
  const Thread& thread = copy.threads[1];
  EXPECT_EQ(thread.totals->at(0).key, 2U);
  EXPECT_EQ(thread.skipped.counts.at(0).peer, 2);
  EXPECT_EQ(thread.holes, (std::vector<Span>{{10, 90}}));
  std::vector<MessageRow> messages;
  ChunkReader(copy).read(thread, thread.messages.at(0), messages);
  EXPECT_EQ(messages, (std::vector<MessageRow>{{4, 0, 5, 6, 2, 0, 9, 8}}));
  EXPECT_EQ(thread.states.at(0).rows, 1U);
}

TEST(Csv, NamesStayTextAndTimesAddUp) {
  RunBuilder builder(1);
  builder.thread(0).enter(builder.writer().region({"=SUM(A1,\"x\")"}), kUnknownSite, 0);
  builder.mpi(0, "MPI_Send", {1'000'000'000, 1'500'000'000}, {send_to(0, 64, 7)}, 12);
  builder.thread(0).leave(2'000'000'000);
  const parallax::Run run = builder.finish();
  const std::string table = read_file(Exported({run, run.span}, "csv", "out.csv").path());
  EXPECT_EQ(table.substr(table.find('\n') + 1),
            "0,0,call,MPI_Send,mpi,main,app.c,12,1.000000000,1.500000000,0.500000000,0.500000000,1,"
            "1,,,,,,\n"
            "0,0,send,MPI_Send,mpi,main,app.c,12,1.000000000,1.500000000,,,,,0,7,0,,64,\n"
            "0,0,region,\"'=SUM(A1,\"\"x\"\")\",compute,,,,0.000000000,2.000000000,2.000000000,1."
            "500000000,0,1,,,,,,\n");
}

}  // namespace
}  // namespace parallax::test
