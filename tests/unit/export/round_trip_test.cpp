#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

#include "analysis/report.h"
#include "export/walk.h"
#include "tests/support/exports.h"
#include "tests/support/random_run.h"

namespace parallax::test {
namespace {

using exporting::Selection;
using exporting::Step;

/// Everything in a thread, as text that does not depend on the numbering of regions and sites.
/// With `exact`, keys of communicators and numbers of event types must also stay.
std::string transcript(const Run& run, const Thread& thread, bool exact) {
  const Selection all(run, run.span);
  ChunkReader reader(run);
  std::ostringstream text;
  text << thread.life.begin << ".." << thread.life.end << " fate " << int(thread.fate) << "\n";
  exporting::CallWalk calls(all, thread, reader);
  while (const Step* step = calls.next()) {
    text << int(step->kind) << " " << step->span.begin << ".." << step->span.end << " "
         << step->polls << " " << step->inside;
    if (step->kind != Step::Kind::hole) {
      text << " " << run.regions[step->region].name << "/"
           << int(run.regions[step->region].activity) << " " << site_text(run.sites[step->site]);
    }
    for (const Part& part : step->parts) {
      text << " [" << int(part.kind) << " " << int(part.detail) << " " << part.request << " "
           << part.peer << " " << part.tag << " " << part.bytes << " "
           << (exact ? part.comm : std::min<CommKey>(part.comm, 2)) << "]";
    }
    text << "\n";
  }
  for (exporting::TableWalk<ValueRow> rows(all, thread, reader); rows.peek(); rows.pop()) {
    const ValueRow& row = *rows.peek();
    const EventType& type = *std::ranges::find(run.event_types, row.type, &EventType::id);
    text << row.time << " " << type.name << " " << int(type.meaning) << " " << row.value << "\n";
  }
  return text.str();
}

std::string transcript(const Run& run, bool exact) {
  std::string text;
  for (const Thread& thread : run.threads) text += transcript(run, thread, exact);
  return text;
}

Report report_on(const Run& run, Span span) {
  return make_report(run, choose_window(run, {WindowChoice::Kind::range, span}));
}

/// Each case writes and reads files, so there are fewer than RapidCheck's usual hundred.
template <class Property>
bool holds(Property property) {
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = std::max(1, parameters.maxSuccess / 3);
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  rc::detail::printResultMessage(result, std::cerr);
  return result.template is<rc::detail::SuccessResult>();
}

class RoundTrip : public testing::TestWithParam<std::string> {
 protected:
  static Exported exported(const Selection& selection) {
    return {selection, GetParam(), "out." + GetParam()};
  }
  static bool is_exact() { return GetParam() == "parallax"; }
  static std::uint64_t any_seed() {
    return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>());
  }
};

TEST_P(RoundTrip, GivesTheSameRowsAndReport) {
  EXPECT_TRUE(holds([] {
    const RandomRun random(any_seed());
    const parallax::Run& run = random.run();
    const Exported file = exported({run, run.span});
    const parallax::Run copy = file.open();
    RC_ASSERT(transcript(copy, is_exact()) == transcript(run, is_exact()));
    RC_ASSERT(comparable_report(copy) == comparable_report(run));
  }));
}

TEST_P(RoundTrip, AWindowKeepsItsTimesAndLeavesNoMessageUnmatched) {
  EXPECT_TRUE(holds([] {
    const RandomRun random(any_seed());
    const parallax::Run& run = random.run();
    const Nanos begin = *rc::gen::resize(100, rc::gen::inRange<Nanos>(0, run.span.end));
    const Span window{begin, *rc::gen::resize(100, rc::gen::inRange(begin + 1, run.span.end + 1))};
    const Exported file = exported({run, window});
    const parallax::Run copy = file.open();
    RC_ASSERT(copy.span == window);
    const Report expected = report_on(run, window);
    const Report found = report_on(copy, window);
    RC_ASSERT(found.unmatched == std::optional<std::uint64_t>(0));
    RC_ASSERT(found.profile.traffic.total.bytes == expected.profile.traffic.total.bytes);
    for (std::size_t thread = 0; thread < run.threads.size(); ++thread) {
      RC_ASSERT(found.profile.threads[thread].by_activity ==
                expected.profile.threads[thread].by_activity);
    }
  }));
}

TEST_P(RoundTrip, KeepsHolesUnfinishedCallsAndWarnings) {
  RunBuilder builder({{.rank = 0, .world_size = 3, .cpus = {0, 1}}, {.rank = 2, .world_size = 3}});
  for (const Rank rank : {0, 1}) builder.mpi(rank, "MPI_Init", {10, 100});
  builder.thread(0).skip({200, 300});
  builder.mpi(0, "MPI_Send", {400, 500}, {send_to(2, 8)}, 12);
  format::ThreadStateRecord& killed = builder.thread(1).state();
  killed.fate = Fate::last_seen;
  killed.unfinished = {builder.writer().region({"MPI_Recv", Activity::mpi}),
                       kUnknownSite,
                       600,
                       {receive_from(kAny, 0, 5)}};
  builder.writer().note("Something odd.", false, {.sends = true});
  const parallax::Run run = builder.finish(1000);

  const Exported file = exported({run, run.span});
  const parallax::Run copy = file.open();
  EXPECT_EQ(transcript(copy, is_exact()), transcript(run, is_exact()));
  EXPECT_EQ(comparable_report(copy), comparable_report(run));
  EXPECT_FALSE(copy.complete);
  EXPECT_TRUE(copy.unrecorded.sends);
  EXPECT_EQ(copy.processes[0].cpus, run.processes[0].cpus);
}

TEST_P(RoundTrip, KeepsTheTeamOfAParallelRegion) {
  RunBuilder builder(1);
  const Part team{.kind = PartKind::team, .tag = 2, .comm = 7};
  const RegionId region =
      builder.writer().region({"parallel", Activity::openmp, "", 0, Construct::parallel});
  builder.thread(0).enter(region, kUnknownSite, 100, {&team, 1});
  builder.thread(0).leave(200);
  const parallax::Run run = builder.finish(1000);
  const Exported file = exported({run, run.span});
  EXPECT_EQ(transcript(file.open(), is_exact()), transcript(run, is_exact()));
}

INSTANTIATE_TEST_SUITE_P(Formats, RoundTrip, testing::Values("otf2", "parallax"),
                         [](const auto& format) { return format.param; });

}  // namespace
}  // namespace parallax::test
