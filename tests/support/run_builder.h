// Writes runs with known answers.
#pragma once

#include "analysis/report.h"
#include "store/open.h"
#include "store/run_writer.h"
#include "tests/support/scratch.h"

namespace parallax::test {

Part send_to(Rank peer, std::uint64_t bytes, std::int32_t tag = 0, RequestId request = kNoRequest);
Part receive_from(Rank peer, std::uint64_t bytes, std::int32_t tag = 0,
                  RequestId request = kNoRequest);

inline Report report_on(const Run& run, const std::string& window = "mpi") {
  return make_report(run, choose_window(run, WindowChoice::parse(window)));
}

/// One thread for each rank, starting at time 0.
class RunBuilder {
 public:
  explicit RunBuilder(Rank ranks, std::uint32_t chunk_rows = 16384);
  explicit RunBuilder(const std::vector<format::ProcessRecord>& processes,
                      std::uint32_t chunk_rows = 16384);

  /// An MPI call from line `line` of app.c. MPI_Init and MPI_Finalize set the default window.
  void mpi(Rank rank, const std::string& function, Span span, const std::vector<Part>& parts = {},
           std::uint32_t line = 0);

  RunWriter& writer() { return writer_; }
  ThreadWriter& thread(Rank rank) { return *threads_[rank]; }
  Path path() const { return scratch_ / "run.plx"; }

  /// Ends every thread at `end`, or at its last row if that is later. The builder must outlive
  /// the run.
  Run finish(Nanos end = 0);

 private:
  Scratch scratch_;
  RunWriter writer_;
  std::vector<ThreadWriter*> threads_;
};

}  // namespace parallax::test
