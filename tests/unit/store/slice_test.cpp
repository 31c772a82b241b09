#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "store/match/slice_reader.h"
#include "store/work_folder.h"
#include "tests/support/run_builder.h"

namespace parallax::test {
namespace {

using Row = std::tuple<Nanos, Nanos, RegionId, Form, std::vector<Part>, std::uint64_t>;

void add_rows(const CallChunk& chunk, std::vector<Row>& rows) {
  std::size_t polls = 0;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const Op& op = chunk.ops[chunk.op[row]];
    const std::span<const Part> parts = chunk.parts_of(op);
    rows.emplace_back(chunk.begin[row], chunk.end[row], op.region, op.form,
                      std::vector(parts.begin(), parts.end()),
                      op.form == Form::polls ? chunk.polls.at(polls++).count : 0);
  }
}

/// The threads take turns, each with slices of 512 rows.
std::array<std::vector<Row>, 2> sliced_rows(const parallax::Run& run) {
  match::SliceReader reader(run, 1'000'000);
  std::array<match::SliceReader::Bookmark, 2> bookmarks;
  std::array<std::size_t, 2> chunks{};
  std::array<std::vector<Row>, 2> rows;
  CallChunk slice;
  for (bool goes_on = true; std::exchange(goes_on, false);) {
    for (const std::size_t index : {0, 1}) {
      const Thread& thread = run.threads[index];
      if (chunks[index] == thread.calls.size()) continue;
      const ChunkRef& ref = thread.calls[chunks[index]];
      chunks[index] += reader.read(thread, ref, bookmarks[index], slice) ? 1 : 0;
      EXPECT_LE(slice.rows(), 512);
      add_rows(slice, rows[index]);
      goes_on = true;
    }
  }
  return rows;
}

// Later chunks are less regular, and so outgrow their thread's room in the file.
TEST(Slices, HoldTheRowsOfTheChunksWithOrWithoutRoomOnDisk) {
  std::mt19937 random(1);
  RunBuilder builder(2, 3000);
  const RegionId test = builder.writer().region({"MPI_Test", Activity::mpi});
  for (Nanos turn = 0; turn < 10'000; ++turn) {
    const Span span{1000 * turn, 1000 * turn + 1 + static_cast<Nanos>(random() % 900)};
    builder.mpi(0, "MPI_Send", span, {send_to(1, turn < 4000 ? 8 : random())});
    if (turn % 3 != 0) builder.thread(1).polls(test, kUnknownSite, span, turn + 1, span.length());
  }
  parallax::Run run = builder.finish();
  run.processes[1].correction = {-5'000'000, -1e-3};
  std::array<std::vector<Row>, 2> expected;
  ChunkReader reader(run);
  CallChunk chunk;
  for (const Thread& thread : run.threads) {
    for (const ChunkRef& ref : thread.calls) {
      reader.read(thread, ref, chunk);
      add_rows(chunk, expected[thread.rank]);
    }
  }
  EXPECT_TRUE(sliced_rows(run) == expected);

  const Path usual = temporary_folder();
  setenv("TMPDIR", (builder.path() / "absent").c_str(), 1);
  EXPECT_TRUE(sliced_rows(run) == expected);
  setenv("TMPDIR", usual.c_str(), 1);
}

}  // namespace
}  // namespace parallax::test
