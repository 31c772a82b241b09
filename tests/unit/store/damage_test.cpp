#include <gtest/gtest.h>

#include <cstring>

#include "analysis/report.h"
#include "format/archive.h"
#include "tests/support/run_builder.h"

namespace parallax::test {
namespace {

void exchange(RunBuilder& builder, Nanos turns) {
  for (Nanos turn = 0; turn < turns; ++turn) {
    builder.mpi(0, "MPI_Send", {100 * turn, 100 * turn + 10}, {send_to(1, mix(turn, 0) % 1000)}, 4);
    builder.mpi(1, "MPI_Recv", {100 * turn, 100 * turn + 60}, {receive_from(0, 8)}, 5);
  }
}

Report summary_of(const parallax::Run& run) {
  return make_summary(run, choose_window(run, {}));
}

TEST(Damage, ASiteThatWasNeverWrittenIsNotTakenForALeftoversOwn) {
  RunBuilder builder(1);
  const RegionId barrier = builder.writer().region({"MPI_Barrier", Activity::mpi});
  builder.thread(0).call(barrier, 1, {10, 20});
  builder.finish(100);
  const Path folder = builder.path().parent_path();
  rename(builder.path(), folder / "job.plx");
  File::create(folder / "job.plx.0.tail")
      .append(store::to_bytes({format::encode(format::SitesRecord{1, {{.location = {"sampled"}}}}),
                               format::encode(format::ThreadStateRecord{})}));
  const parallax::Run run = store::open(folder);
  EXPECT_EQ(run.sites.back().function, "sampled");
  EXPECT_EQ(summary_of(run).profile.sites.at(0).site, kUnknownSite);
}

TEST(Damage, EveryFlippedByteAndEveryCutIsNamed) {
  RunBuilder builder(2, 4);
  exchange(builder, 10);
  const double efficiency = *summary_of(builder.finish(1000)).efficiency.parallel;
  const std::string intact = read_file(builder.path());
  for (std::size_t trial = 0; trial < 2 * intact.size(); ++trial) {
    std::string bytes = intact;
    const std::size_t at = trial / 2;
    trial % 2 == 0 ? bytes.resize(at) : void(bytes[at] ^= 0x04);
    File::create(builder.path()).append(bytes);
    std::string said;
    try {
      const parallax::Run run = store::open(builder.path());
      const Report report = summary_of(run);
      EXPECT_FALSE(report.complete) << trial;
      EXPECT_EQ(report.efficiency.parallel.value_or(efficiency), efficiency) << trial;
      for (const Warning& warning : report.warnings) said += warning.text;
    } catch (const Error& error) {
      said = error.what();
    }
    EXPECT_NE(said.find("run.plx"), std::string::npos) << trial << ": " << said;
  }
}

TEST(Damage, ChunksAfterADamagedOneAreKept) {
  RunBuilder builder(2, 4);
  exchange(builder, 12);
  const std::uint64_t offset = builder.finish().threads[0].calls[1].offset;
  std::string bytes = read_file(builder.path());
  bytes[offset] = 0;
  File::create(builder.path()).append(bytes);
  const parallax::Run run = store::open(builder.path());
  EXPECT_EQ(run.threads[0].holes, (std::vector<Span>{{310, 710}}));
  EXPECT_EQ(summary_of(run).profile.traffic.total.count, 8U);
}

TEST(Damage, ANewerFormatIsRefusedByName) {
  RunBuilder builder(1);
  builder.finish();
  std::string bytes = read_file(builder.path());
  format::FrameHeader header = *format::parse_header(bytes);
  header.version = format::kVersion + 1;
  header.header_checksum = static_cast<std::uint32_t>(checksum(
      {reinterpret_cast<const char*>(&header), offsetof(format::FrameHeader, header_checksum)}));
  std::memcpy(bytes.data(), &header, sizeof header);
  File::create(builder.path()).append(bytes);
  try {
    store::open(builder.path());
    FAIL();
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("run.plx has format version 2"), std::string::npos);
  }
}

TEST(Open, RefusesMoreThreadTimeThanASumCanHold) {
  EXPECT_EQ(RunBuilder(3).finish(kMaxTime - 1).ranks(), 3);
  EXPECT_THROW(RunBuilder(5).finish(kMaxTime - 1), Error);
}

TEST(FrameScan, BackLinksFindTheSameDefinitionsAsAFullScan) {
  const Scratch scratch;
  std::vector<format::Frame> frames;
  for (int index = 0; index < 60; ++index) {
    const bool defines = index % 7 == 0;
    frames.push_back({{.type = defines ? format::FrameType::note : format::FrameType::calls},
                      std::string(defines ? index : 50'000, 'x')});
  }
  const std::string bytes = store::to_bytes(frames);
  replace_file(scratch / "torn.plx", bytes.substr(0, bytes.size() - 9));
  const store::FrameScan scan = store::scan_frames(scratch / "torn.plx", store::Depth::definitions);
  ASSERT_EQ(scan.frames.size(), 9U);
  for (std::size_t index = 0; index < 9; ++index) {
    EXPECT_EQ(scan.frames[index].frame.payload.size(), 7 * index);
  }
  EXPECT_TRUE(scan.cut_short);
}

}  // namespace
}  // namespace parallax::test
