#include "analysis/breakdown.h"

#include <fmt/core.h>
#include <strings.h>

#include <mutex>

#include "analysis/partial_totals.h"
#include "analysis/samples/sampled_costs.h"
#include "store/chunk_reader.h"
#include "store/parallel.h"

namespace parallax {
namespace {

using Index = PathTree::Index;
constexpr const char* kTime = "time";

/// One figure, rank by rank in any order.
class Tally {
 public:
  void add(Rank rank, Amount amount) {
    const bool first = ranks_++ == 0;
    sum_ += amount;
    least_ = first ? amount : std::min(least_, amount);
    // Ties go to the lowest rank, so that the order of the workers cannot show.
    if (first || std::pair(amount, -rank) > std::pair(most_, -rank_with_most_)) {
      most_ = amount;
      rank_with_most_ = rank;
    }
  }

  Rank ranks() const { return ranks_; }

  Figure figure(Rank all_ranks, bool with_spread = true) const {
    const auto sum = static_cast<double>(sum_);
    if (!with_spread) return {sum, std::nullopt};
    return {sum, Spread{ranks_ < all_ranks ? 0 : static_cast<double>(least_), sum / all_ranks,
                        static_cast<double>(most_), rank_with_most_}};
  }

 private:
  Amount sum_ = 0;
  Amount least_ = 0;
  Amount most_ = 0;
  Rank rank_with_most_ = 0;
  Rank ranks_ = 0;
};

struct CostTally {
  Tally count, self, total;
  bool pooled = false;

  void add(Rank rank, const Cost& cost) {
    count.add(rank, cost.count);
    self.add(rank, cost.self);
    total.add(rank, cost.total);
    pooled |= cost.pooled;
  }
};

/// The costs of one way of measuring, over all ranks.
class MethodTally {
 public:
  /// Makes the line of a function, without its figures.
  using Describe = std::function<CostLine(FunctionId)>;

  MethodTally(const Run& run, Describe describe)
      : run_(run),
        describe_(std::move(describe)),
        ranks_(static_cast<Rank>(std::ranges::count_if(run.processes, &Process::recorded))) {}

  void add(Rank rank, const MethodCosts& costs) {
    for (const auto& [place, cost] : costs.functions) by_function_[place].add(rank, cost);
    for (const auto& [place, cost] : costs.sites) by_site_[place].add(rank, cost);
    self_ += costs.self;
    std::vector<Index> nodes(costs.tree.size(), PathTree::kRoot);
    for (Index index = 1; index < costs.tree.size(); ++index) {
      const PathTree::Node& node = costs.tree[index];
      nodes[index] = tree_.child(nodes[node.parent], node.place);
      by_path_.resize(tree_.size());
      if (!node.cost.empty()) by_path_[nodes[index]].add(rank, node.cost);
    }
    check_size(tree_);
  }

  Rank ranks() const { return ranks_; }

  Costs finish() const {
    Costs costs{.whole = static_cast<double>(self_)};
    for (const auto& [place, tally] : by_function_) costs.functions.push_back(line(place, tally));
    for (const auto& [place, tally] : by_site_) costs.sites.push_back(line(place, tally));

    std::vector<std::vector<Index>> children(tree_.size());
    for (Index index = tree_.size() - 1; index != PathTree::kRoot; --index) {
      if (by_path_[index].total.ranks() == 0 && children[index].empty()) continue;
      children[tree_[index].parent].push_back(index);
    }
    std::vector<std::pair<Index, std::uint32_t>> pending{{PathTree::kRoot, 0}};
    while (!pending.empty()) {
      const auto [index, depth] = pending.back();
      pending.pop_back();
      for (const Index child : children[index]) pending.emplace_back(child, depth + 1);
      if (index == PathTree::kRoot) continue;
      costs.tree.push_back(line(tree_[index].place, by_path_[index]));
      costs.tree.back().depth = depth - 1;
    }
    return costs;
  }

 private:
  CostLine line(PathStep place, const CostTally& tally) const {
    const bool by_rank = !tally.pooled;
    CostLine line = describe_(place.function);
    line.total = tally.total.figure(ranks_, by_rank);
    if (by_rank) line.ranks = tally.total.ranks();
    if (place.site == PathStep::kAsCaller) return line;
    line.site = place.site;
    line.self = tally.self.figure(ranks_, by_rank);
    line.count = tally.count.figure(ranks_, by_rank);
    if (tally.pooled && (run_.unrecorded.call_counts || line.count->sum == 0)) line.count.reset();
    return line;
  }

  const Run& run_;
  Describe describe_;
  Rank ranks_;
  tsl::robin_map<PathStep, CostTally, PathStep::Hash> by_function_, by_site_;
  PathTree tree_;
  std::vector<CostTally> by_path_;
  Amount self_ = 0;
};

/// The samples of all ranks.
class SampleTally {
 public:
  SampleTally(const Run& run, const CodeTable& code)
      : code_(code),
        all_(run, [this](FunctionId id) { return describe(id); }),
        besides_timed_(run, [this](FunctionId id) { return describe(id); }) {}

  void add(Rank rank, const SampledCosts& costs, const RankCosts& timed) {
    all_.add(rank, costs.all);
    besides_timed_.add(rank, costs.besides_timed);
    for (const auto& [id, cost] : costs.self) self_[id] += cost;
    in_regions_ += costs.in_regions;
    unsampled_.add(rank, timed.unsampled);
    unseen_.add(rank, timed.unseen);
  }

  void finish(Breakdown& result) const {
    Costs all = all_.finish();
    if (all.functions.empty()) return;
    for (CostLine& line : all.tree) line.counters.reset();
    result.has_stacks = true;
    result.samples_in_regions = static_cast<double>(in_regions_) > all.whole / 20;
    result.sampled = std::move(all);
    result.unsampled = unsampled_.figure(all_.ranks());
    result.unseen = unseen_.figure(all_.ranks());
    for (CostLine& line : besides_timed_.finish().functions) {
      line.count.reset();
      result.exact.functions.push_back(std::move(line));
    }
  }

 private:
  CostLine describe(CodeId id) const {
    CostLine line{.function = code_[id].location};
    const auto self = self_.find(id);
    if (self == self_.end()) return line;
    const CounterTotals counters = CounterTotals::of(self->second.counters, self->second.time);
    if (counters.counts != CounterTotals().counts) {
      line.counters = std::make_shared<CounterTotals>(counters);
    }
    return line;
  }

  const CodeTable& code_;
  MethodTally all_, besides_timed_;
  std::map<CodeId, SampleCost> self_;
  Amount in_regions_ = 0;
  Tally unsampled_;
  Tally unseen_;
};

std::vector<std::string> list_metrics(const Run& run) {
  std::vector<std::string> metrics;
  if (!run.unrecorded.time) metrics.emplace_back(kTime);
  ChunkReader reader(run);
  for (const ChunkRef& ref : run.threads.front().profiles) {
    ProfileChunk chunk;
    reader.read(run.threads.front(), ref, chunk);
    if (!chunk.metric.empty() && !chunk.sampled) metrics.push_back(chunk.metric);
  }
  return metrics;
}

/// The name under which the run stores the metric.
std::string choose_metric(const std::vector<std::string>& metrics, const std::string& wanted) {
  std::string known;
  for (const std::string& metric : metrics) {
    if (wanted.empty() || strcasecmp(wanted.c_str(), metric.c_str()) == 0) {
      return metric == kTime ? "" : metric;
    }
    known += (known.empty() ? "" : ", ") + metric;
  }
  throw UsageError(fmt::format("this run's profile has no metric '{}', only: {}", wanted, known));
}

}  // namespace

SourceLocation sampled_line(const Run& run, const CostLine& line) {
  const Site& site = run.sites[line.site];
  return site.line == 0 ? line.function
                        : SourceLocation{line.function.function, site.file, site.line};
}

Breakdown make_breakdown(const Run& run, const Window& window, const BreakdownOptions& options) {
  // Nobody knows which functions of such a run lie outside MPI_Init and MPI_Finalize.
  const bool whole = run.unrecorded.timeline && window.span != run.span;
  Breakdown result{
      .run = &run,
      .window = whole ? choose_window(run, {WindowChoice::Kind::whole}) : window,
      .threads = static_cast<std::size_t>(std::ranges::count(run.threads, true, &Thread::is_cpu)),
      .metrics = list_metrics(run),
      .warnings = run.warnings};
  BreakdownOptions chosen = options;
  result.metric = chosen.metric = choose_metric(result.metrics, options.metric);

  const FunctionTable functions(run);
  const auto describe = [&](FunctionId id) { return CostLine{.function = functions[id]}; };
  MethodTally exact(run, describe);
  MethodTally sampled(run, describe);
  const bool reads_stacks = result.metric.empty() && has_samples(run);
  const SampledCostsMaker sampler(run, functions, chosen);
  SampleTally stacks(run, sampler.code());
  Tally lived;
  Tally outside;
  Tally unrecorded;
  bool lacks_paths = false;
  std::set<RegionId> folded;
  std::mutex mutex;
  parallel_for(run.processes.size(), [&](std::size_t index) {
    const auto rank = static_cast<Rank>(index);
    if (!run.processes[rank].recorded()) return;
    RankCosts costs = sum_rank(run, rank, result.window, chosen, functions);
    const SampledCosts samples =
        reads_stacks ? sampler.make(rank, result.window.span, costs) : SampledCosts();
    const std::lock_guard lock(mutex);
    stacks.add(rank, samples, costs);
    exact.add(rank, costs.exact);
    sampled.add(rank, costs.sampled);
    lived.add(rank, costs.lived);
    outside.add(rank, costs.outside);
    unrecorded.add(rank, costs.unrecorded);
    lacks_paths |= costs.lacks_paths;
    folded.merge(costs.folded);
  });

  result.exact = exact.finish();
  if (Costs costs = sampled.finish(); !costs.functions.empty()) result.sampled = std::move(costs);
  stacks.finish(result);
  mark_partial_totals(result, folded);
  if (result.metric.empty()) {
    result.exact.whole = lived.figure(exact.ranks()).sum;
    if (!run.unrecorded.ranks) {
      result.outside = outside.figure(exact.ranks());
      result.unrecorded = unrecorded.figure(exact.ranks());
    }
  }
  const bool ended =
      std::ranges::count(run.threads, Fate::ended, &Thread::fate) == std::ssize(run.threads);
  result.complete = run.complete && ended;
  if (!ended) {
    result.warnings.push_back(
        {"This run is partial: the job ended early, or is still running. A "
         "call that never returned adds its time but is not counted.",
         true});
  }
  if (options.tree && lacks_paths) {
    result.warnings.push_back(
        {"This profile has no call paths, so every function stands at the "
         "top of the tree. TAU records them with TAU_CALLPATH=1.",
         true});
  }
  return result;
}

}  // namespace parallax
