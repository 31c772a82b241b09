// Plays OpenMP teams on the ranks of a Simulation, and writes their rows as the recorder does.
#pragma once

#include "tests/support/simulation.h"

namespace parallax::test {

/// One rank's threads. Lines are in app.c.
class Team {
 public:
  /// A fork, a barrier and a join each take `latency`. A worker may run on `cpus`.
  Team(Simulation& simulation, Rank rank, int threads, Nanos latency = 0,
       const std::vector<std::uint32_t>& cpus = {});

  int size() const { return size_; }
  ThreadWriter& writer(int thread) { return *threads_[thread]; }
  Nanos now(int thread) const { return now_[thread]; }
  /// With 0, all threads take part.
  void fork(std::uint32_t line, int size = 0);
  void work(int thread, Nanos time) { now_[thread] += time; }
  /// A counter's reading: what it has gained since the thread's previous one.
  void read(int thread, std::uint64_t type, std::uint64_t amount) {
    threads_[thread]->add(ValueRow{now_[thread], type, amount});
  }
  void work_all(Nanos time);
  /// Threads get the lock in the order of these calls.
  void critical(int thread, std::uint32_t line, Nanos held);
  void next_chunk(int thread, Nanos cost);
  void task(int thread, Nanos cost, Nanos work);
  /// Thread n leaves `n * lag` after the first, or the other way round if `lag` is negative.
  void barrier(std::uint32_t line, Nanos lag = 0);
  void join();
  /// Call it before the simulation finishes.
  void end(Nanos waited_for_cpu = 0);

  /// The sum of last arrival minus own arrival, at all barriers so far.
  Nanos barrier_wait() const { return barrier_wait_; }

 private:
  RegionId region(const char* name, Activity activity, Construct construct);
  SiteId site(std::uint32_t line);
  Nanos gather();

  Simulation& simulation_;
  Rank rank_;
  Nanos latency_;
  std::vector<ThreadWriter*> threads_;
  std::vector<Nanos> now_;
  int size_ = 0;
  Nanos lock_free_ = 0;
  Nanos barrier_wait_ = 0;
};

}  // namespace parallax::test
