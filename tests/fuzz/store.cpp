// The input is a file of frames without its checksums and compression, which are added here, so
// that mutations reach the code behind them. Each frame starts with the magic number.
#include <zstd.h>

#include <cstddef>
#include <cstring>

#include "format/archive.h"
#include "store/frame_scan.h"
#include "store/run_writer.h"
#include "tests/fuzz/support/exercise.h"
#include "tests/support/scratch.h"

namespace parallax::fuzz {
namespace {

using format::FrameHeader;
using format::FrameType;
constexpr std::size_t kKeptHeader = offsetof(FrameHeader, back);

bool is_compressed(FrameType type) {
  return format::is_bulk(type) && type != FrameType::profile;
}

std::string sealed(std::string_view input) {
  std::vector<format::Frame> frames;
  while (input.size() >= kKeptHeader) {
    format::Frame& frame = frames.emplace_back();
    std::memcpy(static_cast<void*>(&frame.header), input.data(), kKeptHeader);
    input.remove_prefix(kKeptHeader);
    const std::string_view plain = input.substr(0, input.find(format::kMagic));
    input.remove_prefix(plain.size());
    frame.payload = plain;
    if (!is_compressed(frame.header.type)) continue;
    frame.payload.resize(ZSTD_compressBound(plain.size()));
    frame.payload.resize(
        ZSTD_compress(frame.payload.data(), frame.payload.size(), plain.data(), plain.size(), 1));
  }
  return store::to_bytes(frames);
}

std::string unsealed(std::string_view file) {
  std::string input;
  while (const std::optional<FrameHeader> header = format::parse_header(file)) {
    std::string payload(file.substr(sizeof *header, header->payload_size));
    if (is_compressed(header->type)) {
      std::string plain(1 << 16, '\0');
      plain.resize(ZSTD_decompress(plain.data(), plain.size(), payload.data(), payload.size()));
      payload = plain;
    }
    input.append(file.substr(0, kKeptHeader)).append(payload);
    file.remove_prefix(sizeof *header + header->payload_size);
  }
  return input;
}

void write_rank(RunWriter& writer, Rank rank) {
  const auto mpi = [&](const char* name) { return writer.region({name, Activity::mpi}); };
  const SiteId site = writer.site({"main", "app.c", 7});
  const RegionId solve = writer.region({"solve"});
  const std::uint32_t process = writer.add_process(
      {.rank = rank, .world_size = 2, .host = "node", .clock = 1U + rank, .cpus = {0}});
  ThreadWriter& thread = writer.add_thread({.process = process});
  const PartKind kind = rank == 0 ? PartKind::send : PartKind::receive;
  const std::array message{Part{kind, 0, 0, kNoRequest, 1 - rank, 5, kWorldComm, 64}};
  const std::array barrier{Part{PartKind::collective, 0, 0, kNoRequest, kNoRank, 2, kWorldComm}};
  thread.call(mpi("MPI_Init"), site, {1, 10});
  thread.note_milestone(MpiRole::init, {1, 10});
  thread.enter(solve, site, 12);
  thread.call(mpi(rank == 0 ? "MPI_Send" : "MPI_Recv"), site, {30 - 10 * rank, 40}, message);
  thread.polls(mpi("MPI_Test"), site, {41, 60}, 5, 9);
  thread.leave(61);
  thread.call(mpi("MPI_Barrier"), site, {62 + rank, 70}, barrier);
  thread.note_milestone(MpiRole::finalize, {80, 90});
  thread.add(ValueRow{20, 1, 1000});
  if (rank == 1) {
    thread.add(ProfileChunk{.sampled = true,
                            .paths = {{.region = solve, .count = 2, .self = 20}},
                            .events = {{"size", 1, 8, 8, 8, 64}}});
    thread.state().totals = {{TotalKind::calls, solve, site, 0, 1, 20},
                             {TotalKind::sent_to, 0, 0, 0, 1, 8}};
    thread.state().unfinished = UnfinishedCall{solve, site, 85, {}};
  }
  thread.end(100);
}

/// Made by the writer, so that it cannot fall behind the format.
std::string seed() {
  const Path path = scratch_path("seed.plx");
  RunWriter writer(path, {.source = "Parallax"});
  writer.add(format::encode(format::EventTypesRecord{{{1, "n", format::Meaning::instructions}}}));
  write_rank(writer, 0);
  write_rank(writer, 1);
  writer.note("a note");
  writer.finish();
  return unsealed(test::read_file(path));
}

}  // namespace
}  // namespace parallax::fuzz

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                               unsigned /*random*/) {
  static const std::string seed = parallax::fuzz::seed();
  if (size >= parallax::fuzz::kKeptHeader) return LLVMFuzzerMutate(data, size, max_size);
  return seed.copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace parallax::fuzz;
  exercise_run(scratch_file("run.plx", sealed({data, size})));
  return 0;
}
