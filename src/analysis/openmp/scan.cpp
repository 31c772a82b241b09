#include "analysis/openmp/scan.h"

#include <mutex>

#include "analysis/openmp/rank_scan.h"
#include "store/parallel.h"

namespace parallax::openmp {
namespace {

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

void merge(ParallelRegion& sum, const ParallelRegion& part) {
  using Region = ParallelRegion;
  sum.ranks += part.ranks;
  sum.smallest_team = std::min(sum.smallest_team, part.smallest_team);
  sum.largest_team = std::max(sum.largest_team, part.largest_team);
  for (const auto count : {&Region::count, &Region::chunks, &Region::tasks})
    sum.*count += part.*count;
  for (const auto time :
       {&Region::time, &Region::imbalance, &Region::contention, &Region::overhead, &Region::useful,
        &Region::barrier_wait, &Region::locking, &Region::scheduling})
    sum.*time += part.*time;
  append(sum.threads, part.threads);
}

void merge(SerialStretch& sum, const SerialStretch& part) {
  const auto weight = [](const ThreadWork& work) { return std::pair(work.useful, ~work.thread); };
  // The busiest rank names the function, and stands first until all have been merged.
  append(sum.threads, part.threads);
  if (weight(sum.threads.back()) > weight(sum.threads.front())) {
    std::swap(sum.threads.back(), sum.threads.front());
    sum.function = part.function;
  }
  sum.count += part.count;
  sum.time += part.time;
  sum.useful += part.useful;
}

void merge(Loss& sum, const Loss& part) {
  sum += part;
}

template <class Key, class Value>
void merge(std::map<Key, Value>& sums, const std::map<Key, Value>& parts) {
  for (const auto& [key, part] : parts) {
    if (const auto [sum, is_new] = sums.try_emplace(key, part); !is_new) merge(sum->second, part);
  }
}

template <class Key, class Value>
std::vector<Value> longest_first(std::map<Key, Value>& sums) {
  std::vector<Value> list;
  for (auto& [key, sum] : sums) {
    std::ranges::sort(sum.threads, {}, &ThreadWork::thread);
    list.push_back(std::move(sum));
  }
  std::ranges::stable_sort(list, std::greater(), &Value::time);
  return list;
}

}  // namespace

bool has_teams(const Profile& profile) {
  return std::ranges::any_of(profile.threads,
                             [](const ThreadTime& time) { return time.team.bodies != 0; });
}

bool can_scan(const Run& run, Span window) {
  return !run.unrecorded.timeline && std::ranges::all_of(run.threads, [&](const Thread& thread) {
    return std::ranges::none_of(thread.holes, [&](Span hole) { return window.overlap(hole) != 0; });
  });
}

Scan scan_teams(const Run& run, Span window, const Profile& profile, const ScanOptions& options) {
  const std::vector<RegionKind> kinds = region_kinds(run);
  RankTeams all;
  std::mutex mutex;
  parallel_for(run.processes.size(), [&](std::size_t rank) {
    if (!run.processes[rank].recorded()) return;
    ChunkReader reader(run);
    const RankTeams own =
        scan_rank({run, window, kinds, reader}, static_cast<Rank>(rank), profile, options);
    if (options.on_rank_end) options.on_rank_end(static_cast<Rank>(rank));
    const std::lock_guard lock(mutex);
    merge(all.regions, own.regions);
    merge(all.stretches, own.stretches);
    merge(all.losses, own.losses);
    all.loss.imbalance += own.loss.imbalance;
    all.loss.overhead += own.loss.overhead;
  });
  Scan scan{{longest_first(all.regions), longest_first(all.stretches), 0, all.loss},
            std::move(all.losses)};
  for (const ParallelRegion& region : scan.profile.regions)
    scan.profile.barrier_wait += region.barrier_wait;
  for (auto& [key, loss] : scan.losses) loss.saved = by_time(std::move(loss.saved));
  return scan;
}

}  // namespace parallax::openmp
