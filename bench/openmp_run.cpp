// Writes a large run of one OpenMP team: a serial stretch, then a region with an uneven loop, a
// barrier and a critical section.
//   openmp_run FILE THREADS ROWS
#include <cstdio>
#include <random>

#include "store/run_writer.h"

namespace {

using namespace parallax;

class TeamProgram {
 public:
  static constexpr int kRowsPerStep = 6;

  TeamProgram(const Path& path, int threads)
      : writer_(path, {.source = "Parallax"}), now_(threads) {
    const std::uint32_t process = writer_.add_process({.program = "team", .without_mpi = true});
    for (int thread = 0; thread < threads; ++thread) {
      threads_.push_back(&writer_.add_thread(
          {.process = process, .origin = thread == 0 ? Origin::main : Origin::openmp}));
      if (thread != 0)
        threads_.back()->enter(region("Idle", Activity::idle, Construct::asleep), kUnknownSite, 0);
    }
  }

  void step() {
    const Part team{.kind = PartKind::team, .comm = 2};
    const Nanos fork = now_[0] + jitter(10'000);
    threads_[0]->enter(parallel_, site_, fork, {&team, 1});
    for (std::size_t thread = 0; thread < threads_.size(); ++thread) {
      threads_[thread]->enter(body_, site_, fork + jitter(500), {&team, 1});
      now_[thread] = fork + jitter(thread == 1 ? 60'000 : 40'000);
      threads_[thread]->enter(barrier_, site_, now_[thread]);
    }
    const Nanos open = std::ranges::max(now_);
    Nanos free = open + 1000;
    for (ThreadWriter* thread : threads_) {
      thread->leave(open + jitter(300));
      thread->call(acquire_, site_, {open + 1000, free});
      free += jitter(200);
      thread->call(release_, site_, {free, free + 20});
      thread->leave(free += 50);
    }
    threads_[0]->leave(now_[0] = free + jitter(500));
  }

  void finish() {
    for (ThreadWriter* thread : threads_) thread->end(now_[0]);
    writer_.finish();
  }

 private:
  Nanos jitter(Nanos usual) { return usual + static_cast<Nanos>(random_() % (usual / 8)); }
  RegionId region(const char* name, Activity activity, Construct construct) {
    return writer_.region({name, activity, "", 0, construct});
  }

  RunWriter writer_;
  std::vector<Nanos> now_;
  std::vector<ThreadWriter*> threads_;
  std::minstd_rand random_;
  SiteId site_ = writer_.site({"step", "team.c", 10});
  RegionId parallel_ = region("fork and join", Activity::openmp, Construct::parallel);
  RegionId body_ = region("parallel region", Activity::compute, Construct::body);
  RegionId barrier_ = region("barrier", Activity::openmp, Construct::barrier);
  RegionId acquire_ = region("critical", Activity::openmp, Construct::acquire);
  RegionId release_ = region("release", Activity::openmp, Construct::release);
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw UsageError("usage: openmp_run FILE THREADS ROWS");
  const int threads = std::stoi(argv[2]);
  TeamProgram program(argv[1], threads);
  for (long long steps = std::stoll(argv[3]) / threads / TeamProgram::kRowsPerStep; steps > 0;
       --steps)
    program.step();
  program.finish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
