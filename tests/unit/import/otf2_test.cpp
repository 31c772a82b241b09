#include <gtest/gtest.h>

#include "analysis/report.h"
#include "export/walk.h"
#include "tests/unit/import/otf2_archive.h"

namespace parallax::test {
namespace {

using exporting::Step;

struct Call {
  Step::Kind kind;
  std::string name;
  std::string site;
  Span span;
  std::vector<Part> parts;
};

/// Without the exits from regions.
std::vector<Call> calls_of(const Run& run, std::size_t thread) {
  const exporting::Selection all(run, run.span);
  ChunkReader reader(run);
  exporting::CallWalk walk(all, run.threads[thread], reader);
  std::vector<Call> calls;
  while (const Step* step = walk.next()) {
    if (step->kind == Step::Kind::leave || step->kind == Step::Kind::hole) continue;
    calls.push_back({step->kind,
                     run.regions[step->region].name,
                     site_text(run.sites[step->site]),
                     step->span,
                     {step->parts.begin(), step->parts.end()}});
  }
  return calls;
}

Report report_on(const Run& run, const std::string& window = "whole") {
  return make_report(run, choose_window(run, WindowChoice::parse(window)));
}

bool warns(const Run& run, const std::string& start) {
  return std::ranges::any_of(run.warnings,
                             [&](const Warning& w) { return w.text.starts_with(start); });
}

auto post(std::uint64_t request) {
  return [=](auto* w, auto t) { OTF2_EvtWriter_MpiIrecvRequest(w, nullptr, t, request); };
}
auto arrive(std::uint32_t sender, std::uint64_t request) {
  return
      [=](auto* w, auto t) { OTF2_EvtWriter_MpiIrecv(w, nullptr, t, sender, 0, 5, 64, request); };
}
auto send(std::uint32_t receiver, OTF2_CommRef comm = 0) {
  return [=](auto* w, auto t) { OTF2_EvtWriter_MpiSend(w, nullptr, t, receiver, comm, 5, 64); };
}
auto meet(OTF2_CollectiveOp operation, OTF2_CommRef comm, std::uint32_t root) {
  return [=](auto* w, auto t) {
    OTF2_EvtWriter_MpiCollectiveBegin(w, nullptr, t);
    OTF2_EvtWriter_MpiCollectiveEnd(w, nullptr, t, operation, comm, root, 8, 0);
  };
}

TEST(Otf2, ACallIsOneRowThatNamesItsCallerButNoLine) {
  Otf2Archive archive(1);
  archive.enter(0, 1000, "solve");
  archive.visit(0, {1010, 1050}, "MPI_Ssend", [&](auto* w, auto t) {
    archive.visit(0, {1020, 1030}, "callback");
    send(0)(w, t);
  });
  archive.leave(0, 1100, "solve");
  const parallax::Run run = archive.open();

  const std::vector<Call> calls = calls_of(run, 0);
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(calls[1].span, (Span{10, 50}));
  EXPECT_EQ(calls[1].site, "solve");
  const auto synchronous = static_cast<std::uint8_t>(SendMode::synchronous);
  EXPECT_EQ(calls[1].parts,
            (std::vector<Part>{{PartKind::send, synchronous, 0, 0, 0, 5, kWorldComm, 64}}));
  EXPECT_TRUE(warns(run, "Regions inside an MPI call: 1."));
}

TEST(Otf2, CallingContextsGiveTheLine) {
  Otf2Archive archive(1);
  OTF2_GlobalDefWriter* definitions = archive.definitions();
  OTF2_GlobalDefWriter_WriteSourceCodeLocation(definitions, 0, archive.text("heat.c"), 42);
  OTF2_GlobalDefWriter_WriteCallingContext(definitions, 0, archive.region("solve"), 0,
                                           OTF2_UNDEFINED_CALLING_CONTEXT);
  OTF2_GlobalDefWriter_WriteCallingContext(definitions, 1, archive.region("MPI_Wait"),
                                           OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 0);
  OTF2_EvtWriter_CallingContextEnter(archive.events(0), nullptr, 5, 1, 2);
  OTF2_EvtWriter_CallingContextLeave(archive.events(0), nullptr, 9, 1);
  EXPECT_EQ(calls_of(archive.open(), 0).at(0).site, "solve at heat.c:42");
}

TEST(Otf2, TicksOfADayLongRunBecomeExactNanoseconds) {
  constexpr Nanos kTicks = 2'596'149'600;
  constexpr Nanos kStart = Nanos{1} << 62;
  Otf2Archive archive(1);
  archive.visit(0, {kStart, kStart + 86'400 * kTicks}, "main");
  archive.finish(kTicks);
  EXPECT_EQ(archive.open().span, (Span{0, 86'400'000'000'000}));
}

TEST(Otf2, PeersAndRootsBecomeWorldRanks) {
  Otf2Archive archive(4);
  const OTF2_CommRef reversed = archive.add_communicator({3, 1});
  const OTF2_CommRef between = archive.add_communicator({0, 1}, {2, 3});
  for (OTF2_LocationRef rank = 0; rank < 4; ++rank)
    archive.visit(rank, {0, 5}, "MPI_Send", send(1, between));
  archive.visit(1, {10, 20}, "MPI_Bcast", meet(OTF2_COLLECTIVE_OP_BCAST, reversed, 0));
  const parallax::Run run = archive.open();

  EXPECT_EQ(calls_of(run, 0)[0].parts.at(0).peer, 3);
  EXPECT_EQ(calls_of(run, 2)[0].parts.at(0).peer, 1);
  const Part broadcast = calls_of(run, 1)[1].parts.at(0);
  EXPECT_EQ(broadcast.peer, 3);
  EXPECT_EQ(broadcast.tag, 2);
  EXPECT_EQ(broadcast.pattern(), Pattern::one_to_all);
  EXPECT_NE(broadcast.comm, kWorldComm);
}

TEST(Otf2, RequestsAreReusedAndMayEndOnAnotherThread) {
  Otf2Archive archive(2);
  const OTF2_LocationRef worker = archive.add_thread(0);
  for (Nanos turn = 0; turn < 3; ++turn) {
    archive.visit(0, {10 * turn, 10 * turn + 1}, "MPI_Irecv", post(900 + turn));
    archive.visit(0, {10 * turn + 2, 10 * turn + 3}, "MPI_Wait", arrive(1, 900 + turn));
  }
  archive.visit(worker, {5, 6}, "MPI_Irecv", post(77));
  archive.visit(0, {40, 41}, "MPI_Wait", arrive(1, 77));
  archive.visit(0, {50, 51}, "MPI_Irecv", post(78));
  archive.visit(worker, {60, 61}, "MPI_Wait", arrive(1, 78));
  for (Nanos turn = 0; turn < 5; ++turn) archive.visit(1, {turn, turn}, "MPI_Send", send(0));
  const parallax::Run run = archive.open();

  const auto request = [&](std::size_t thread, std::size_t call) {
    return calls_of(run, thread).at(call).parts.at(0).request;
  };
  for (std::size_t call = 0; call < 6; ++call) EXPECT_EQ(request(0, call), 1U);
  EXPECT_EQ(request(1, 0), request(0, 6));
  EXPECT_GT(request(1, 0), 1U);
  EXPECT_EQ(request(1, 1), request(0, 7));
  EXPECT_EQ(report_on(run).unmatched, 0U);
  EXPECT_TRUE(run.warnings.empty());
}

TEST(Otf2, ANonBlockingCollectiveIsDescribedWhereItStarts) {
  Otf2Archive archive(1);
  archive.visit(0, {0, 1}, "MPI_Iallreduce", [](auto* w, auto t) {
    OTF2_EvtWriter_NonBlockingCollectiveRequest(w, nullptr, t, 31);
  });
  for (Nanos time = 10; time < 2010; time += 2) archive.visit(0, {time, time + 1}, "MPI_Test");
  archive.visit(0, {3000, 3001}, "MPI_Test", [](auto* w, auto t) {
    OTF2_EvtWriter_NonBlockingCollectiveComplete(w, nullptr, t, OTF2_COLLECTIVE_OP_ALLREDUCE, 0,
                                                 OTF2_COLLECTIVE_ROOT_NONE, 8, 16, 31);
  });
  const parallax::Run run = archive.open();

  const std::vector<Call> calls = calls_of(run, 0);
  EXPECT_EQ(calls.front().parts,
            (std::vector<Part>{{PartKind::collective, 1, 0, 1, kNoRank, 1, kWorldComm, 8},
                               {.kind = PartKind::collective_gets, .bytes = 16}}));
  EXPECT_EQ(calls.back().parts, (std::vector<Part>{{.kind = PartKind::done, .request = 1}}));
  const CallTotal tests = report_on(run).profile.functions.front();
  EXPECT_EQ(tests.count, 1001U);
  EXPECT_EQ(tests.failed_polls, 1000U);
  EXPECT_EQ(tests.polling, 1000);
}

TEST(Otf2, AProbeFailedUnlessAReceiveFollows) {
  Otf2Archive archive(1);
  Nanos time = 0;
  for (const char* name : {"MPI_Iprobe", "MPI_Iprobe", "MPI_Get_count", "MPI_Recv"}) {
    archive.visit(0, {time, time + 1}, name);
    time += 2;
  }
  const parallax::Run run = archive.open();
  EXPECT_EQ(calls_of(run, 0).at(0).kind, Step::Kind::polls);
  EXPECT_EQ(calls_of(run, 0).at(1).kind, Step::Kind::call);
}

TEST(Otf2, WorkersAreIdleBetweenParallelRegionsAndBarriersAreNotWork) {
  Otf2Archive archive(1);
  const OTF2_LocationRef worker = archive.add_thread(0);
  archive.region("!$omp parallel", OTF2_REGION_ROLE_PARALLEL);
  archive.region("!$omp barrier", OTF2_REGION_ROLE_BARRIER);
  archive.enter(0, 0, "main");
  for (const Nanos start : {100, 500}) {
    OTF2_EvtWriter_ThreadFork(archive.events(0), nullptr, start - 10, OTF2_PARADIGM_OPENMP, 2);
    for (const OTF2_LocationRef thread : {OTF2_LocationRef{0}, worker}) {
      archive.visit(thread, {start, start + 100}, "!$omp parallel", [&](auto*, auto) {
        archive.visit(thread, {start + (thread == 0 ? 90 : 40), start + 100}, "!$omp barrier");
      });
    }
    OTF2_EvtWriter_ThreadJoin(archive.events(0), nullptr, start + 105, OTF2_PARADIGM_OPENMP);
  }
  archive.leave(0, 1000, "main");
  const parallax::Run run = archive.open();

  const std::vector<ThreadTime> threads = report_on(run).profile.threads;
  EXPECT_EQ(threads[0][Activity::openmp], 2 * (10 + 10 + 5));
  EXPECT_EQ(threads[1][Activity::compute], 2 * 40);
  EXPECT_EQ(threads[1][Activity::idle], 300);
}

TEST(Otf2, CumulativeMetricsBecomeDeltas) {
  Otf2Archive archive(1);
  const OTF2_MetricMemberRef member = 0;
  const OTF2_StringRef name = archive.text("PAPI_TOT_INS");
  OTF2_GlobalDefWriter_WriteMetricMember(archive.definitions(), member, name, name,
                                         OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_ACCUMULATED_START,
                                         OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, name);
  OTF2_GlobalDefWriter_WriteMetricClass(archive.definitions(), 0, 1, &member,
                                        OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
  std::uint64_t time = 0;
  for (const std::uint64_t total : {100, 250, 240, 300}) {
    const OTF2_Type type = OTF2_TYPE_UINT64;
    const OTF2_MetricValue value{.unsigned_int = total};
    OTF2_EvtWriter_Metric(archive.events(0), nullptr, time++, 0, 1, &type, &value);
  }
  const parallax::Run run = archive.open();

  std::vector<ValueRow> rows;
  ChunkReader(run).read(run.threads[0], run.threads[0].values.at(0), rows);
  const std::uint64_t id = run.event_types.at(0).id;
  EXPECT_EQ(rows, (std::vector<ValueRow>{{0, id, 100}, {1, id, 150}, {2, id, 0}, {3, id, 60}}));
  EXPECT_EQ(run.event_types[0].meaning, format::Meaning::instructions);
  EXPECT_TRUE(warns(run, "Readings of a counter below the one before: 1."));
}

TEST(Otf2, GpuStreamsAreRowsOutsideTheEfficiency) {
  Otf2Archive archive(1);
  const OTF2_LocationRef stream = archive.add_thread(0, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM);
  archive.visit(0, {0, 100}, "main");
  OTF2_EvtWriter_RmaGet(archive.events(stream), nullptr, 10, 0, 0, 4096, 42);
  OTF2_EvtWriter_RmaOpCompleteBlocking(archive.events(stream), nullptr, 20, 0, 42);
  archive.visit(stream, {50, 60}, "_Z6kernelPf");
  const parallax::Run run = archive.open();

  const std::vector<Call> calls = calls_of(run, 1);
  EXPECT_EQ(calls.at(0).name, "copy to the device");
  EXPECT_EQ(calls.at(0).parts.at(0).bytes, 4096U);
  EXPECT_EQ(calls.at(2).name, "kernel");
  EXPECT_FALSE(run.threads[1].is_cpu);
  EXPECT_EQ(report_on(run).efficiency.parallel, 1.0);
}

TEST(Otf2, PausesOfTheTracerAreNotWork) {
  Otf2Archive archive(1);
  archive.visit(0, {0, 500}, "MPI_Init");
  OTF2_EvtWriter_MeasurementOnOff(archive.events(0), nullptr, 510, OTF2_MEASUREMENT_OFF);
  OTF2_EvtWriter_MeasurementOnOff(archive.events(0), nullptr, 9000, OTF2_MEASUREMENT_ON);
  archive.enter(0, 9010, "MPI_Wait");
  OTF2_EvtWriter_BufferFlush(archive.events(0), nullptr, 9020, 9050);
  archive.leave(0, 9020, "MPI_Wait");
  archive.visit(0, {9100, 9200}, "MPI_Finalize");
  const parallax::Run run = archive.open();

  const Report report = report_on(run, "mpi");
  EXPECT_EQ(report.window.span, (Span{9000, 9100}));
  EXPECT_EQ(report.profile.threads[0][Activity::recorder], 30);
  EXPECT_EQ(report.efficiency.parallel, 0.6);
  EXPECT_FALSE(report_on(run, "whole").efficiency.parallel);
}

TEST(Otf2, BadNestingIsCountedAndAnOpenCallIsUnfinished) {
  Otf2Archive archive(2);
  archive.enter(0, 0, "a");
  archive.enter(0, 10, "b");
  archive.leave(0, 20, "a");
  archive.leave(0, 30, "b");
  archive.leave(0, 100, "c");
  archive.enter(1, 0, "main");
  archive.enter(1, 40, "MPI_Recv");
  const parallax::Run run = archive.open();

  EXPECT_TRUE(warns(run, "Regions that outlast the region around them: 1."));
  EXPECT_TRUE(warns(run, "Exits from a region that was never entered: 1."));
  const Report report = report_on(run);
  EXPECT_FALSE(report.complete);
  EXPECT_EQ(report.profile.threads[1][Activity::mpi], 60);
  EXPECT_EQ(report.profile.threads[1][Activity::compute], 40);
}

TEST(Otf2, EztraceGetsOneClockAndItsGapsAreUnknown) {
  Otf2Archive archive(2, true);
  for (const Rank rank : {0, 1}) {
    const Nanos lead = 5000 * rank;
    archive.enter(rank, lead, "Working");
    archive.visit(rank, {lead + 10, lead + 20}, "mpi_send_", send(static_cast<std::uint32_t>(-2)));
    archive.visit(rank, {lead + 30, lead + 40}, "MPI_Sendrecv");
    archive.visit(rank, {lead + 50, lead + 60}, "MPI_Test");
    archive.visit(rank, {lead + 70, lead + 80}, "MPI_Barrier",
                  meet(OTF2_COLLECTIVE_OP_BARRIER, 0, 0));
    archive.leave(rank, lead + 100, "Working");
  }
  const parallax::Run run = archive.open();

  EXPECT_EQ(run.span, (Span{0, 100}));
  const Call first = calls_of(run, 1).at(0);
  EXPECT_EQ(first.name, "MPI_Send");
  EXPECT_TRUE(first.parts.empty());
  EXPECT_TRUE(run.unrecorded.sends && run.unrecorded.partners && run.unrecorded.polls);
  EXPECT_FALSE(report_on(run).unmatched);
}

TEST(Otf2, AFileCutAtAnyKindOfPlaceIsNamed) {
  Otf2Archive archive(1);
  for (Nanos time = 0; time < 60'000; time += 2) archive.visit(0, {time, time + 1}, "f");
  const Path file = archive.finish().replace_extension() / "0.evt";
  const std::string whole = read_file(file);
  ASSERT_GT(whole.size(), 2 * OTF2_CHUNK_SIZE_MIN);
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{2 * OTF2_CHUNK_SIZE_MIN}, whole.size() - 30}) {
    // Even if the bytes before the cut look like the end of a file.
    for (const char* end : {"", "\x02\x01"}) {
      replace_file(file, whole.substr(0, size) + end);
      try {
        archive.open();
        ADD_FAILURE() << size;
      } catch (const Error& error) {
        EXPECT_TRUE(std::string(error.what()).starts_with(file.string() + " is damaged: "))
            << error.what();
      }
    }
  }
}

}  // namespace
}  // namespace parallax::test
