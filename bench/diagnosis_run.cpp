// Writes a large run in which the diagnosis has something to find: a slow rank, jitter, a halo
// exchange with small and large messages, and a reduction.
//   diagnosis_run FILE RANKS CALLS
#include <cstdio>
#include <random>

#include "store/run_writer.h"

namespace {

using namespace parallax;

class Program {
 public:
  Program(const Path& path, Rank ranks) : writer_(path, {.source = "Parallax"}), now_(ranks) {
    for (Rank rank = 0; rank < ranks; ++rank) {
      const std::uint32_t process =
          writer_.add_process({.rank = rank, .world_size = ranks, .program = "halo"});
      threads_.push_back(&writer_.add_thread({.process = process}));
    }
    for (const char* name : {"MPI_Irecv", "MPI_Send", "MPI_Wait", "MPI_Allreduce"}) {
      regions_.push_back(writer_.region({name, Activity::mpi}));
      sites_.push_back(
          writer_.site({"step", "halo.c", static_cast<std::uint32_t>(10 * regions_.size())}));
    }
  }

  static constexpr int kCallsPerStep = 13;

  void step() {
    for (Rank rank = 0; rank < ranks(); ++rank) now_[rank] += jitter(rank == 1 ? 60'000 : 40'000);
    for (int side = 0; side < 4; ++side)
      exchange(side % 2 == 0 ? 1 : ranks() - 1, side < 2 ? 200 : 40'000);
    const Nanos last = std::ranges::max(now_);
    for (Rank rank = 0; rank < ranks(); ++rank) {
      const auto pattern = static_cast<std::uint8_t>(Pattern::all_to_all);
      call(rank, kAllreduce, last + jitter(2000),
           {PartKind::collective, pattern, 0, kNoRequest, kNoRank, ranks(), kWorldComm, 8});
    }
  }

  void finish() {
    for (ThreadWriter* thread : threads_) thread->end(0);
    writer_.finish();
  }

 private:
  enum Function : std::uint8_t { kIrecv, kSend, kWait, kAllreduce };

  Rank ranks() const { return static_cast<Rank>(now_.size()); }
  Nanos jitter(Nanos usual) { return usual + static_cast<Nanos>(random_() % (usual / 8)); }

  void call(Rank rank, Function function, Nanos until, const Part& part) {
    until = std::max(until, now_[rank] + jitter(100));
    threads_[rank]->call(regions_[function], sites_[function], {now_[rank], until}, {&part, 1});
    now_[rank] = until + jitter(200);
  }

  void exchange(Rank shift, std::uint64_t bytes) {
    const auto from = [&](Rank rank) { return (rank + ranks() - shift) % ranks(); };
    const auto flight = static_cast<Nanos>(800 + bytes / 10);
    for (Rank rank = 0; rank < ranks(); ++rank) {
      call(rank, kIrecv, 0, {PartKind::receive_post, 0, 0, 1, from(rank), 0, kWorldComm});
    }
    const std::vector<Nanos> ready = now_;
    for (Rank rank = 0; rank < ranks(); ++rank) {
      const Rank to = (rank + shift) % ranks();
      call(rank, kSend, bytes > 1000 ? ready[to] + flight : 0,
           {PartKind::send, 0, 0, kNoRequest, to, 0, kWorldComm, bytes});
      call(rank, kWait, ready[from(rank)] + jitter(flight),
           {PartKind::receive, 0, 0, 1, from(rank), 0, kWorldComm, bytes});
    }
  }

  RunWriter writer_;
  std::vector<Nanos> now_;
  std::vector<ThreadWriter*> threads_;
  std::vector<RegionId> regions_;
  std::vector<SiteId> sites_;
  std::minstd_rand random_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw UsageError("usage: diagnosis_run FILE RANKS CALLS");
  const Rank ranks = std::stoi(argv[2]);
  Program program(argv[1], ranks);
  for (long long steps = std::stoll(argv[3]) / ranks / Program::kCallsPerStep; steps > 0; --steps)
    program.step();
  program.finish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
