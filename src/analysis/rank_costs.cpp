#include "analysis/rank_costs.h"

#include <mutex>

#include "analysis/thread_scan.h"
#include "store/chunk_reader.h"
#include "store/parallel.h"

namespace parallax {
namespace {

using Index = PathTree::Index;

class RankScan {
 public:
  RankScan(const Run& run, const Window& window, const BreakdownOptions& options,
           const FunctionTable& functions)
      : run_(run), window_(window), options_(options), functions_(functions) {}

  void add_thread(const Thread& thread) {
    const ThreadCover cover = cover_of(run_, thread, window_);
    const bool is_time = options_.metric.empty();
    std::optional<Amount> inside = add_stored(thread);
    if (!inside && is_time) {
      inside = add_totals(cover.totals) + (cover.reads_timeline ? add_timeline(thread) : 0);
    }
    if (!is_time) return;
    const std::lock_guard lock(mutex_);
    // Its functions are listed, so they must be part of the whole that shares refer to.
    if (thread.stands_by) costs_.lived += static_cast<Nanos>(*inside);
    if (!thread.is_cpu) return;
    const auto stated = std::ranges::find(cover.totals, TotalKind::activity, &Total::kind);
    if (stated != cover.totals.end()) inside = stated->amount;
    const Nanos lived = window_.span.overlap(thread.life);
    costs_.lived += lived;
    costs_.unrecorded += cover.unknown;
    costs_.outside += static_cast<Nanos>(std::max<Amount>(0, lived - cover.unknown - *inside));
  }

  RankCosts take() { return std::move(costs_); }

 private:
  /// This and the next two return the sum of the self costs. Nothing if no exact profile is stored.
  std::optional<Amount> add_stored(const Thread& thread) {
    if (thread.profiles.empty()) return std::nullopt;
    std::optional<Amount> inside;
    ChunkReader reader(run_);
    for (const ChunkRef& ref : thread.profiles) {
      ProfileChunk chunk;
      reader.read(thread, ref, chunk);
      if (chunk.metric != options_.metric || chunk.paths.size() + chunk.functions.size() == 0)
        continue;
      PathTree paths;
      PathTree flat;
      paths.add(chunk.paths.empty() ? chunk.functions : chunk.paths, functions_);
      flat.add(chunk.functions, functions_);
      const Amount self = absorb(paths, chunk.functions.empty() ? paths : flat, chunk.sampled);
      if (!chunk.sampled) inside = self;
      const std::lock_guard lock(mutex_);
      costs_.lacks_paths |=
          chunk.paths.empty() && std::ranges::any_of(chunk.functions, [](const PathRow& row) {
            return row.total > row.self;
          });
    }
    return inside;
  }

  Amount add_totals(const std::vector<Total>& totals) {
    std::vector<PathRow> rows;
    for (const Total& total : totals) {
      if (total.kind != TotalKind::calls && total.kind != TotalKind::failed_polls) continue;
      if (total.kind == TotalKind::failed_polls && total.count != 0) {
        const std::lock_guard lock(mutex_);
        costs_.folded.insert(total.key);
      }
      rows.push_back({.region = total.key,
                      .site = total.subkey,
                      .count = total.count,
                      .self = static_cast<Nanos>(total.amount)});
    }
    if (rows.empty()) return 0;
    PathTree paths;
    paths.add(rows, functions_);
    return absorb(paths, paths, false);
  }

  Amount add_timeline(const Thread& thread) {
    // Recursion can make ever new paths. The flat profiles of pieces add up, so pieces stay small.
    constexpr Index kPieceSize = 1 << 15;
    Amount inside = 0;
    for_each_chunk_batch(thread, window_.span, [&](std::span<const ChunkRef> batch) {
      ChunkReader reader(run_);
      CallChunk chunk;
      PathTree piece;
      Amount self = 0;
      std::set<RegionId> folded;
      for (const ChunkRef& ref : batch) {
        reader.read(thread, ref, chunk);
        piece.add(chunk, window_.span, functions_);
        add_folded(chunk, folded);
        if (piece.size() < kPieceSize && &ref != &batch.back()) continue;
        self += absorb(piece, piece, false);
        piece = {};
      }
      const std::lock_guard lock(mutex_);
      inside += self;
      costs_.folded.merge(folded);
    });
    return inside;
  }

  void add_folded(const CallChunk& chunk, std::set<RegionId>& folded) const {
    for (const CallChunk::Polls& polls : chunk.polls) {
      const Span span{chunk.begin[polls.row], chunk.end[polls.row]};
      if (window_.span.touches(span)) folded.insert(chunk.ops[chunk.op[polls.row]].region);
    }
  }

  /// The functions' costs are taken from `flat`, which may be `paths` itself.
  Amount absorb(PathTree& paths, PathTree& flat, bool sampled) {
    paths.add_up();
    if (&flat != &paths) flat.add_up();
    Amount self = 0;
    for (Index index = 1; index < flat.size(); ++index) self += flat[index].cost.self;
    const std::lock_guard lock(mutex_);
    MethodCosts& costs = sampled ? costs_.sampled : costs_.exact;
    costs.self += self;
    flat.flatten(false, costs.functions);
    paths.flatten(true, costs.sites);
    if (options_.tree) graft(paths, !sampled, costs.tree);
    return self;
  }

  /// Folds direct recursion, and puts a call at the top below the function that its site names.
  /// A sample's site lies in the sampled function itself, so samples stay as they are.
  void graft(const PathTree& paths, bool exact, PathTree& tree) const {
    struct Target {
      Index node = PathTree::kRoot;
      std::uint32_t depth = 0;
    };
    const std::uint32_t max_depth = options_.depth.value_or(~std::uint32_t{0});
    const auto descend = [&](Target from, PathStep place, const Cost& cost) {
      if (from.depth >= max_depth) return Target{from.node, max_depth + 1};
      const Index node = tree.child(from.node, place);
      tree[node].cost += cost;
      return Target{node, from.depth + 1};
    };
    std::vector<Target> targets(paths.size());
    for (Index index = 1; index < paths.size(); ++index) {
      const auto& [parent, place, cost] = paths[index];
      Target& target = targets[index] = targets[parent];
      if (target.depth > max_depth) continue;
      const PathStep above = tree[target.node].place;
      const bool at_top = target.node == PathTree::kRoot;
      if (exact && !at_top && above.function == place.function &&
          (above.site == PathStep::kAsCaller) == (place.site == PathStep::kAsCaller)) {
        tree[target.node].cost += {cost.count, cost.self, 0, cost.pooled};
        continue;
      }
      if (exact && at_top && place.site != PathStep::kAsCaller) {
        if (const std::optional<FunctionId> caller = functions_.of_site(place.site)) {
          target = descend(target, {*caller, PathStep::kAsCaller}, {0, 0, cost.total, cost.pooled});
        }
      }
      target = descend(target, place, cost);
    }
    check_size(tree);
  }

  const Run& run_;
  const Window& window_;
  const BreakdownOptions& options_;
  const FunctionTable& functions_;
  std::mutex mutex_;
  RankCosts costs_;
};

}  // namespace

RankCosts sum_rank(const Run& run, Rank rank, const Window& window, const BreakdownOptions& options,
                   const FunctionTable& functions) {
  RankScan scan(run, window, options, functions);
  const std::span<const Thread> threads = run.threads_of(rank);
  parallel_for(threads.size(), [&](std::size_t number) { scan.add_thread(threads[number]); });
  return scan.take();
}

void check_size(const PathTree& tree) {
  constexpr Index kMaxPaths = 200'000;
  if (tree.size() > kMaxPaths) {
    throw Error("the call tree has more than 200,000 paths. Show its top levels with --depth N");
  }
}

}  // namespace parallax
