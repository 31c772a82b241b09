#include "tests/support/run_builder.h"

namespace parallax::test {
namespace {

std::vector<format::ProcessRecord> plain_processes(Rank ranks) {
  std::vector<format::ProcessRecord> processes(ranks, {.world_size = ranks, .program = "app"});
  for (Rank rank = 0; rank < ranks; ++rank) processes[rank].rank = rank;
  return processes;
}

}  // namespace

Part send_to(Rank peer, std::uint64_t bytes, std::int32_t tag, RequestId request) {
  return {PartKind::send, 0, 0, request, peer, tag, kWorldComm, bytes};
}

Part receive_from(Rank peer, std::uint64_t bytes, std::int32_t tag, RequestId request) {
  return {PartKind::receive, 0, 0, request, peer, tag, kWorldComm, bytes};
}

RunBuilder::RunBuilder(Rank ranks, std::uint32_t chunk_rows)
    : RunBuilder(plain_processes(ranks), chunk_rows) {}

RunBuilder::RunBuilder(const std::vector<format::ProcessRecord>& processes,
                       std::uint32_t chunk_rows)
    : writer_(path(), {.source = "Parallax"}) {
  for (const format::ProcessRecord& process : processes) {
    threads_.push_back(&writer_.add_thread({.process = writer_.add_process(process)}, chunk_rows));
  }
}

void RunBuilder::mpi(Rank rank, const std::string& function, Span span,
                     const std::vector<Part>& parts, std::uint32_t line) {
  const SiteId site = line == 0 ? kUnknownSite : writer_.site({"main", "app.c", line});
  thread(rank).call(writer_.region({function, Activity::mpi}), site, span, parts);
  thread(rank).note_milestone(mpi_role(function), span);
}

Run RunBuilder::finish(Nanos end) {
  for (ThreadWriter* thread : threads_) thread->end(end);
  writer_.finish();
  return store::open(path());
}

}  // namespace parallax::test
