// Writes a run for bench/profiles.py: profile_run PATH RANKS CALLS flat|nested
// "flat" is like a recording of a halo exchange; "nested" like an instrumented, recursive program.
#include <fmt/core.h>

#include <random>

#include "store/parallel.h"
#include "store/run_writer.h"

namespace parallax {
namespace {

struct Program {
  std::vector<RegionId> mpi, functions;
  std::vector<SiteId> sites;
};

void write_flat(const Program& program, Rank rank, Rank ranks, std::uint64_t calls,
                ThreadWriter& thread) {
  std::minstd_rand random(rank + 1);
  for (std::uint64_t call = 0; call < calls; ++call) {
    const std::size_t place = call % program.sites.size();
    const Rank peer = (rank + 1 + static_cast<Rank>(place % 6)) % ranks;
    const Part send{PartKind::send, 0, 0, kNoRequest, peer, 0, kWorldComm, 8 * (random() % 16)};
    const auto begin = thread.time() + static_cast<Nanos>(random() % 20'000);
    thread.call(program.mpi[place % program.mpi.size()], program.sites[place],
                {begin, begin + static_cast<Nanos>(random() % 3000)},
                std::span(&send, place % program.mpi.size() == 0 ? 1 : 0));
  }
}

/// Each function calls one of three others, so the number of paths grows with the run.
void write_nested(const Program& program, Rank rank, std::uint64_t calls, ThreadWriter& thread) {
  constexpr std::size_t kMaxDepth = 12;
  std::minstd_rand random(rank + 1);
  std::vector<std::size_t> stack{0};
  while (calls > 0) {
    const auto time = thread.time() + static_cast<Nanos>(random() % 3000);
    if (stack.size() > kMaxDepth || (stack.size() > 1 && random() % 2 == 0)) {
      stack.pop_back();
      thread.leave(time);
      continue;
    }
    stack.push_back((stack.back() * 7 + random() % 3) % program.functions.size());
    thread.enter(program.functions[stack.back()], kUnknownSite, time);
    --calls;
  }
}

void write_run(const Path& path, Rank ranks, std::uint64_t calls, bool nested) {
  RunWriter writer(path, {.source = "Parallax"});
  Program program;
  for (const char* name : {"MPI_Send", "MPI_Irecv", "MPI_Wait", "MPI_Allreduce"}) {
    program.mpi.push_back(writer.region({name, Activity::mpi}));
  }
  for (std::uint32_t number = 1; number <= 100; ++number) {
    const std::string name = fmt::format("f{}", number);
    program.functions.push_back(writer.region({name}));
    program.sites.push_back(writer.site({name, "app.c", number}));
  }
  parallel_for(ranks, [&](std::size_t index) {
    const auto rank = static_cast<Rank>(index);
    ThreadWriter& thread =
        writer.add_thread({.process = writer.add_process({.rank = rank, .world_size = ranks})});
    if (nested) {
      write_nested(program, rank, calls / ranks, thread);
    } else {
      write_flat(program, rank, ranks, calls / ranks, thread);
    }
    thread.end(thread.time());
  });
  writer.finish();
}

}  // namespace
}  // namespace parallax

int main(int argc, char** argv) try {
  if (argc != 5) throw parallax::Error("usage: profile_run PATH RANKS CALLS flat|nested");
  parallax::write_run(argv[1], std::stoi(argv[2]), std::stoull(argv[3]),
                      std::string_view(argv[4]) == "nested");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
