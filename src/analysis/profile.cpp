#include "analysis/profile.h"

#include <tsl/robin_map.h>

#include <map>
#include <mutex>

#include "format/totals.h"
#include "store/chunk_reader.h"
#include "store/parallel.h"

namespace parallax {
namespace {

/// Totals with equal keys, added up.
class Sums {
 public:
  void add(const Total& total) {
    Total& sum = sums_
                     .try_emplace(Key{total.kind, total.key, total.subkey},
                                  Total{total.kind, total.key, total.subkey})
                     .first.value();
    sum.count += total.count;
    sum.amount += total.amount;
  }
  void add_time(RegionId region, SiteId site, std::uint64_t count, Nanos time) {
    add({TotalKind::calls, region, site, 0, count, static_cast<std::uint64_t>(time)});
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, total] : sums_) visit(total);
  }

 private:
  using Key = std::tuple<TotalKind, std::uint32_t, std::uint32_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      const auto [kind, first, second] = key;
      return mix(static_cast<std::uint64_t>(kind), std::uint64_t{first} << 32 | second);
    }
  };
  tsl::robin_map<Key, Total, Hash> sums_;
};

/// Charges the time between rows to the innermost open region.
void add_open_regions(const CallChunk& chunk, Span window, std::vector<format::OpUse>& uses,
                      Sums& sums) {
  if (chunk.open.empty() && std::ranges::count(chunk.ops, Form::enter, &Op::form) == 0) return;
  std::vector<format::OpUse> inherited(chunk.open.size() + 1);  // the first is "no region"
  std::vector<format::OpUse*> stack;
  stack.reserve(inherited.size());
  for (format::OpUse& use : inherited) stack.push_back(&use);
  auto polls = chunk.polls.begin();
  Nanos time = chunk.span.begin;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    stack.back()->time += window.overlap({time, chunk.begin[row]});
    time = chunk.end[row];
    const Form form = chunk.ops[chunk.op[row]].form;
    if (form == Form::enter) {
      stack.push_back(&uses[chunk.op[row]]);
    } else if (form == Form::leave && stack.size() > 1) {
      stack.pop_back();
    } else if (form == Form::polls) {
      const Span span{chunk.begin[row], time};
      stack.back()->time += window.overlap(span) - format::clip(*polls++, span, window).time;
    }
  }
  stack.back()->time += window.overlap({time, chunk.span.end});
  for (std::size_t depth = 0; depth < chunk.open.size(); ++depth) {
    const Nanos self = inherited[depth + 1].time;
    if (self != 0) sums.add_time(chunk.open[depth].region, chunk.open[depth].site, 0, self);
  }
}

Sums sum_timeline(const Run& run, const Thread& thread, Span window) {
  constexpr std::size_t kChunksPerTask = 64;
  Sums sums;
  std::mutex mutex;
  parallel_for((thread.calls.size() + kChunksPerTask - 1) / kChunksPerTask, [&](std::size_t task) {
    ChunkReader reader(run);
    CallChunk chunk;
    std::vector<format::OpUse> uses;
    Sums own;
    const std::size_t end = std::min(thread.calls.size(), (task + 1) * kChunksPerTask);
    for (std::size_t index = task * kChunksPerTask; index < end; ++index) {
      if (!thread.calls[index].span.touches(window)) continue;
      reader.read(thread, thread.calls[index], chunk);
      format::count_uses(chunk, window, uses);
      add_open_regions(chunk, window, uses, own);
      format::for_each_total(chunk, uses, [&](const Total& total) { own.add(total); });
    }
    const std::lock_guard lock(mutex);
    own.for_each([&](const Total& total) { sums.add(total); });
  });
  return sums;
}

Sums sum_totals(const Run& run, const Thread& thread, Span window) {
  const Process& process = run.processes[thread.rank];
  const auto outside = [&](const std::optional<Span>& span) {
    return static_cast<std::uint64_t>(span ? span->length() - window.overlap(*span) : 0);
  };
  std::uint64_t init_outside = outside(process.init);
  std::uint64_t finalize_outside = outside(process.finalize);
  Sums sums;
  for (Total total : *thread.totals) {
    const MpiRole role =
        total.kind == TotalKind::calls ? run.regions[total.key].role : MpiRole::other;
    if (role == MpiRole::init || role == MpiRole::finalize) {
      std::uint64_t& excess = role == MpiRole::init ? init_outside : finalize_outside;
      const std::uint64_t cut = std::min(excess, total.amount);
      total.amount -= cut;
      excess -= cut;
    }
    sums.add(total);
  }
  return sums;
}

class Profiler {
 public:
  Profiler(const Run& run, const Window& window) : run_(run), window_(window) {
    profile_.threads.resize(run.threads.size());
    Traffic& traffic = profile_.traffic;
    traffic.ranks_per_cell = (run.ranks() - 1) / Traffic::kMaxMatrixSide + 1;
    traffic.side = (run.ranks() - 1) / traffic.ranks_per_cell + 1;
    traffic.matrix.resize(static_cast<std::size_t>(traffic.side) * traffic.side);
  }

  void add_rank(Rank rank) {
    const Process& process = run_.processes[rank];
    std::vector<Sums> threads(process.thread_count);
    parallel_for(threads.size(), [&](std::size_t number) {
      threads[number] = sum_thread(process.first_thread + number);
    });
    CallTotals functions;
    CallTotals sites;
    for (const Sums& sums : threads) {
      sums.for_each([&](const Total& total) {
        if (total.kind > TotalKind::site_bytes) return;
        add_calls(total, functions[{total.key, kUnknownSite}]);
        add_calls(total, sites[{total.key, total.subkey}]);
      });
    }
    const std::lock_guard lock(mutex_);
    merge_rank(rank, functions, functions_);
    merge_rank(rank, sites, sites_);
    for (const Sums& sums : threads) {
      sums.for_each([&](const Total& total) { add_traffic(rank, total); });
    }
  }

  Profile finish() {
    profile_.functions = by_time(functions_);
    profile_.sites = by_time(sites_);
    return std::move(profile_);
  }

 private:
  using CallTotals = std::map<std::pair<RegionId, SiteId>, CallTotal>;

  Sums sum_thread(std::size_t index) {
    const Thread& thread = run_.threads[index];
    const Span window = window_.span;
    ThreadTime& time = profile_.threads[index];
    for (const Span hole : thread.holes) time.unknown += window.overlap(hole);
    const bool use_totals = time.unknown != 0 && thread.totals && window_.holds_all_calls &&
                            thread.fate >= Fate::last_seen;
    if (use_totals) time.unknown = 0;
    Sums sums = use_totals ? sum_totals(run_, thread, window) : sum_timeline(run_, thread, window);
    if (thread.unfinished && thread.fate == Fate::last_seen) {
      const UnfinishedCall& call = *thread.unfinished;
      const Nanos inside = window.overlap({call.begin, thread.life.end});
      if (inside != 0) sums.add_time(call.region, call.site, 0, inside);
    }

    Nanos useful = window.overlap(thread.life) - time.unknown;
    sums.for_each([&](const Total& total) {
      if (total.kind > TotalKind::failed_polls) return;
      time[run_.regions[total.key].activity] += static_cast<Nanos>(total.amount);
      useful -= static_cast<Nanos>(total.amount);
    });
    time[Activity::compute] += std::max<Nanos>(0, useful);
    return sums;
  }

  static void add_calls(const Total& total, CallTotal& calls) {
    if (total.kind == TotalKind::site_bytes) {
      calls.bytes += total.amount;
      return;
    }
    calls.count += total.count;
    calls.time += static_cast<Nanos>(total.amount);
    if (total.kind == TotalKind::failed_polls) {
      calls.failed_polls += total.count;
      calls.polling += static_cast<Nanos>(total.amount);
    }
  }

  static void merge_rank(Rank rank, const CallTotals& own, CallTotals& all) {
    for (const auto& [key, calls] : own) {
      CallTotal& sum = all[key];
      std::tie(sum.region, sum.site) = key;
      sum.count += calls.count;
      sum.time += calls.time;
      sum.failed_polls += calls.failed_polls;
      sum.polling += calls.polling;
      sum.bytes += calls.bytes;
      const bool first = sum.ranks++ == 0;
      sum.least_time = first ? calls.time : std::min(sum.least_time, calls.time);
      // Ties go to the lowest rank, so that the order of the workers cannot show.
      if (first || std::pair(calls.time, -rank) > std::pair(sum.most_time, -sum.rank_with_most)) {
        sum.most_time = calls.time;
        sum.rank_with_most = rank;
      }
    }
  }

  void add_traffic(Rank rank, const Total& total) {
    Traffic& traffic = profile_.traffic;
    const Volume volume{total.count, total.amount};
    if (total.kind == TotalKind::sent_size) traffic.by_size[total.key] += volume;
    if (total.kind != TotalKind::sent_to) return;
    traffic.total += volume;
    const auto peer = static_cast<Rank>(total.key);
    const Rank cell = rank / traffic.ranks_per_cell * traffic.side + peer / traffic.ranks_per_cell;
    (peer < 0 ? traffic.to_unknown_peers : traffic.matrix[cell]) += volume;
  }

  static std::vector<CallTotal> by_time(const CallTotals& totals) {
    std::vector<CallTotal> list;
    for (const auto& [key, calls] : totals) list.push_back(calls);
    std::ranges::stable_sort(list, std::greater(), &CallTotal::time);
    return list;
  }

  const Run& run_;
  const Window& window_;
  std::mutex mutex_;
  Profile profile_;
  CallTotals functions_;
  CallTotals sites_;
};

}  // namespace

Profile make_profile(const Run& run, const Window& window) {
  Profiler profiler(run, window);
  parallel_for(run.processes.size(),
               [&](std::size_t rank) { profiler.add_rank(static_cast<Rank>(rank)); });
  return profiler.finish();
}

}  // namespace parallax
