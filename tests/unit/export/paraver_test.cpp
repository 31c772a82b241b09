#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "analysis/profile.h"
#include "store/messages.h"
#include "tests/support/exports.h"
#include "tests/support/random_run.h"

namespace parallax::test {
namespace {

using exporting::Selection;

/// Removes the names of Parallax's own events, which leaves what any other tool understands.
void make_foreign(const Path& trace) {
  const Path path = Path(trace).replace_extension(".pcf");
  std::string pcf = read_file(path);
  replace_file(path, pcf.substr(pcf.find("DEFAULT_OPTIONS")));
}

/// Useful and MPI time by thread, calls by site, and every message with its calls.
std::vector<std::string> essentials(const Run& run, Span window, bool with_messages = true) {
  const Profile profile = make_profile(run, {window});
  std::vector<std::string> facts;
  const auto add = [&facts](const auto&... values) {
    std::ostringstream text;
    ((text << values << ' '), ...);
    facts.push_back(text.str());
  };
  for (const ThreadTime& time : profile.threads) {
    add(facts.size(), time[Activity::compute], time[Activity::mpi]);
  }
  for (const CallTotal& calls : profile.sites) {
    if (run.regions[calls.region].activity != Activity::mpi) continue;
    add(run.regions[calls.region].name, site_text(run.sites[calls.site]), calls.count, calls.time);
  }
  if (with_messages) {
    for_each_message(run, [&](const MatchedMessage& m) {
      add(m.sender, m.receiver, m.tag, m.bytes, m.send.start.begin, m.receive.start.begin,
          m.receive.done.begin);
    });
  }
  std::ranges::sort(facts);
  return facts;
}

std::string records_of(const Path& trace) {
  const std::string text = read_file(trace);
  return text.substr(text.find("):"));
}

RC_GTEST_PROP(ParaverExport, ImportingItGivesTheSameReport, (std::uint32_t seed)) {
  const RandomRun random(seed);
  const Exported exported(Selection(random.run(), random.run().span), "prv", "out.prv");
  RC_ASSERT(comparable_report(exported.open()) == comparable_report(random.run()));
}

TEST(ParaverExport, ExtraesRecordsAloneHoldTimesCallsAndMessages) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const RandomRun random(seed, {.polls = false});
    const parallax::Run& run = random.run();
    const Exported exported(Selection(run, run.span), "prv", "out");
    make_foreign(exported.path());
    const parallax::Run foreign = exported.open();
    ASSERT_TRUE(foreign.unrecorded.polls);
    ASSERT_EQ(essentials(foreign, run.span), essentials(run, run.span)) << seed;
  }
}

TEST(ParaverExport, AWindowHoldsWhatTheRunHasInIt) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const RandomRun random(seed);
    const parallax::Run& run = random.run();
    const Span window{run.span.end / 3, run.span.end / 3 * 2};
    const Exported exported(Selection(run, window), "prv", "out.prv");
    const parallax::Run part = exported.open();
    ASSERT_EQ(part.span, (Span{0, window.length()}));
    ASSERT_EQ(essentials(part, part.span, false), essentials(run, window, false)) << seed;
  }
}

TEST(ParaverExport, ChosenRanksAreNumberedAnewAndKeepTheirMessages) {
  RunBuilder builder(3);
  builder.mpi(1, "MPI_Send", {10, 20}, {send_to(2, 64, 5)});
  builder.mpi(1, "MPI_Send", {30, 40}, {send_to(0, 8)});
  builder.mpi(2, "MPI_Recv", {15, 25}, {receive_from(1, 64, 5)});
  builder.mpi(0, "MPI_Recv", {35, 45}, {receive_from(1, 8)});
  const parallax::Run run = builder.finish(50);
  const Exported exported(Selection(run, run.span, {1, 2}), "prv", "out.prv");
  const std::string text = records_of(exported.path());
  EXPECT_TRUE(text.starts_with("):50_ns:0:1:2(1:0,1:0),1\nc:1:1:2:1:2\n")) << text;
  for (const char* record : {"\n1:0:1:1:1:10:20:4\n", "\n2:0:1:2:1:15:50000001:2:",
                             "\n3:0:1:1:1:10:20:0:1:2:1:15:25:64:5\n"}) {
    EXPECT_NE(text.find(record), std::string::npos) << record;
  }
  EXPECT_EQ(text.find("\n3:"), text.rfind("\n3:"));
}

TEST(ParaverExport, AKilledRunKeepsItsHoleItsLostMessageAndItsLastCall) {
  RunBuilder builder(2);
  builder.mpi(0, "MPI_Send", {10, 20}, {send_to(1, 64)});
  builder.thread(1).enter(builder.writer().region({"solve\n1 forged"}), kUnknownSite, 5);
  builder.thread(1).skip({30, 40});
  format::ThreadStateRecord& state = builder.thread(0).state();
  state.fate = Fate::last_seen;
  state.unfinished = {
      builder.writer().region({"MPI_Recv", Activity::mpi}), kUnknownSite, 60, {receive_from(1, 0)}};
  const parallax::Run run = builder.finish(100);
  const Exported exported(Selection(run, run.span), "prv", "out.prv");
  const parallax::Run again = exported.open();
  EXPECT_EQ(essentials(again, again.span), essentials(run, run.span));
  EXPECT_EQ(make_profile(again, {again.span}).traffic.total.bytes, 64U);
  EXPECT_EQ(again.threads[1].holes, (std::vector<Span>{{30, 40}}));
  EXPECT_EQ(again.threads[0].unfinished.value_or(UnfinishedCall{}).parts,
            std::vector<Part>{receive_from(1, 0)});
  EXPECT_EQ(std::ranges::count(again.regions, "solve?1 forged", &Region::name), 1);
  EXPECT_FALSE(again.complete);
}

}  // namespace
}  // namespace parallax::test
