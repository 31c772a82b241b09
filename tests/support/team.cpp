#include "tests/support/team.h"

namespace parallax::test {

Team::Team(Simulation& simulation, Rank rank, int threads, Nanos latency,
           const std::vector<std::uint32_t>& cpus)
    : simulation_(simulation),
      rank_(rank),
      latency_(latency),
      threads_{&simulation.builder().thread(rank)},
      now_(threads) {
  while (std::ssize(threads_) < threads) {
    ThreadWriter& worker = simulation.builder().writer().add_thread(
        {.process = static_cast<std::uint32_t>(rank), .origin = Origin::openmp, .cpus = cpus}, 7);
    worker.enter(region("asleep", Activity::idle, Construct::asleep), kUnknownSite, 0);
    threads_.push_back(&worker);
  }
}

RegionId Team::region(const char* name, Activity activity, Construct construct) {
  return simulation_.builder().writer().region({name, activity, "", 0, construct});
}

SiteId Team::site(std::uint32_t line) {
  return simulation_.builder().writer().site({"main", "app.c", line});
}

void Team::fork(std::uint32_t line, int size) {
  size_ = size == 0 ? static_cast<int>(threads_.size()) : size;
  Part team{.kind = PartKind::team, .comm = static_cast<CommKey>(100 + rank_)};
  threads_[0]->enter(region("parallel", Activity::openmp, Construct::parallel), site(line),
                     simulation_.now(rank_), {&team, 1});
  team.tag = size_;
  for (int thread = 0; thread < size_; ++thread) {
    now_[thread] = simulation_.now(rank_) + latency_;
    threads_[thread]->enter(region("body", Activity::compute, Construct::body), site(line),
                            now_[thread], {&team, 1});
  }
}

void Team::work_all(Nanos time) {
  for (int thread = 0; thread < size_; ++thread) work(thread, time);
}

void Team::critical(int thread, std::uint32_t line, Nanos held) {
  const Nanos entry = std::max(now_[thread], lock_free_);
  threads_[thread]->call(region("critical", Activity::openmp, Construct::acquire), site(line),
                         {now_[thread], entry});
  now_[thread] = lock_free_ = entry + held;
  threads_[thread]->call(region("end critical", Activity::openmp, Construct::release), site(line),
                         {lock_free_, lock_free_});
}

void Team::next_chunk(int thread, Nanos cost) {
  threads_[thread]->call(region("next chunk", Activity::openmp, Construct::schedule), kUnknownSite,
                         {now_[thread], now_[thread] + cost});
  now_[thread] += cost;
}

void Team::task(int thread, Nanos cost, Nanos work) {
  ThreadWriter& out = *threads_[thread];
  out.enter(region("spawn", Activity::openmp, Construct::spawn), kUnknownSite, now_[thread]);
  out.enter(region("task", Activity::compute, Construct::task), kUnknownSite, now_[thread] += cost);
  out.leave(now_[thread] += work);
  out.leave(now_[thread]);
}

Nanos Team::gather() {
  const Nanos last = *std::max_element(now_.begin(), now_.begin() + size_);
  for (int thread = 0; thread < size_; ++thread) barrier_wait_ += last - now_[thread];
  return last + latency_;
}

void Team::barrier(std::uint32_t line, Nanos lag) {
  const Nanos open = gather();
  for (int thread = 0; thread < size_; ++thread) {
    threads_[thread]->enter(region("barrier", Activity::openmp, Construct::barrier), site(line),
                            now_[thread]);
    now_[thread] = open + (lag < 0 ? thread - size_ + 1 : thread) * lag;
    threads_[thread]->leave(now_[thread]);
  }
}

void Team::join() {
  const Nanos end = gather();
  for (int thread = 0; thread < size_; ++thread) threads_[thread]->leave(now_[thread]);
  threads_[0]->leave(end);
  simulation_.work(rank_, end - simulation_.now(rank_));
}

void Team::end(Nanos waited_for_cpu) {
  for (ThreadWriter* worker : std::span(threads_).subspan(1)) {
    worker->state().milestones.waited_for_cpu = waited_for_cpu;
    worker->end(simulation_.now(rank_));
  }
}

}  // namespace parallax::test
