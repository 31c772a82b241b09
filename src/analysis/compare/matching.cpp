#include "analysis/compare/matching.h"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace parallax::compare {
namespace {

using AnchorId = std::size_t;

/// Gives equal numbers to the same anchors of one run after another.
class AnchorNumbers {
 public:
  std::map<Anchor, AnchorId> number(const RunDigest& run) {
    std::map<Family, std::set<Anchor>> families;
    for (const RegionDigest& region : run.regions) {
      for (const Anchor* anchor : {&region.from, &region.to})
        families[{anchor->name, anchor->scope}].insert(*anchor);
    }
    std::map<Anchor, AnchorId> numbers;
    for (const auto& [family, anchors] : families) {
      std::vector<Known>& known = known_[family];
      std::vector<std::int64_t> before, after;
      for (const Known& each : known) before.push_back(each.first);
      for (const Anchor& anchor : anchors) after.push_back(anchor.position);
      const std::vector<std::optional<std::size_t>> pairs = align_lines(before, after);
      auto pair = pairs.begin();
      for (const Anchor& anchor : anchors) {
        Known& same = *pair ? known[**pair] : known.emplace_back(0, count_++);
        same.first = anchor.position;
        numbers[anchor] = same.second;
        ++pair;
      }
      std::ranges::sort(known);
    }
    return numbers;
  }

 private:
  using Family = std::pair<std::string, std::string>;
  using Known = std::pair<std::int64_t, AnchorId>;  ///< at its latest position
  std::map<Family, std::vector<Known>> known_;
  std::size_t count_ = 0;
};

struct Edge {
  AnchorId from = 0;
  AnchorId to = 0;
  std::size_t node = 0;  ///< the same in all runs that have this edge
  double time = 0;
};

/// One run's regions that lie between two anchors.
struct FlowGraph {
  std::vector<Edge> edges;
  std::multimap<AnchorId, Edge> leaving, entering;
  std::set<std::size_t> nodes;

  bool knows(AnchorId anchor) const {
    return leaving.contains(anchor) || entering.contains(anchor);
  }
};

/// The first anchors that `other` has too, going backwards or forwards from `start` in `own`.
std::set<AnchorId> nearest_shared(const FlowGraph& own, const FlowGraph& other, AnchorId start,
                                  bool backwards) {
  std::set<AnchorId> seen{start}, shared;
  for (std::vector<AnchorId> pending{start}; !pending.empty();) {
    const AnchorId anchor = pending.back();
    pending.pop_back();
    if (other.knows(anchor)) {
      shared.insert(anchor);
      continue;
    }
    const auto [first, last] = (backwards ? own.entering : own.leaving).equal_range(anchor);
    for (auto entry = first; entry != last; ++entry) {
      const AnchorId next = backwards ? entry->second.from : entry->second.to;
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return shared;
}

/// The region of `other` that most likely holds the code of `edge`, which `other` lacks.
std::optional<std::size_t> counterpart(const Edge& edge, const FlowGraph& own,
                                       const FlowGraph& other) {
  const std::set<AnchorId> starts = nearest_shared(own, other, edge.from, true);
  const std::set<AnchorId> ends = nearest_shared(own, other, edge.to, false);
  std::optional<std::tuple<bool, bool, double, std::size_t>> best;
  for (const Edge& candidate : other.edges) {
    const bool same_start = starts.contains(candidate.from);
    const bool same_end = ends.contains(candidate.to);
    if (!same_start && !same_end) continue;
    best = std::max(best, {{same_start && same_end, !own.nodes.contains(candidate.node),
                            candidate.time, candidate.node}});
  }
  return best ? std::optional(std::get<3>(*best)) : std::nullopt;
}

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }
  std::size_t root(std::size_t node) {
    while (parents_[node] != node) node = parents_[node] = parents_[parents_[node]];
    return node;
  }
  void join(std::size_t one, std::size_t other) { parents_[root(one)] = root(other); }

 private:
  std::vector<std::size_t> parents_;
};

void join_pieces(const FlowGraph& own, const FlowGraph& other, DisjointSets& sets) {
  // Slivers are left alone: they explain nothing, and could glue unrelated regions together.
  constexpr double kSliver = 1e-3;
  double all = 0;
  for (const Edge& edge : own.edges) all += edge.time;
  for (const Edge& edge : own.edges) {
    if (other.nodes.contains(edge.node) || edge.time < kSliver * all) continue;
    if (const auto node = counterpart(edge, own, other)) sets.join(edge.node, *node);
  }
}

}  // namespace

std::vector<std::optional<std::size_t>> align_lines(std::span<const std::int64_t> before,
                                                    std::span<const std::int64_t> after) {
  std::vector<std::optional<std::size_t>> pairs(after.size());
  constexpr std::size_t kMostToSearch = 4096;
  if (before.size() == after.size() || std::ranges::includes(before, after) ||
      std::ranges::includes(after, before) || before.size() * after.size() > kMostToSearch) {
    for (std::size_t index = 0; index < after.size(); ++index) {
      const auto found = std::ranges::lower_bound(before, after[index]);
      if (before.size() == after.size()) {
        pairs[index] = index;
      } else if (found != before.end() && *found == after[index]) {
        pairs[index] = found - before.begin();
      }
    }
    return pairs;
  }

  // The best chain of pairs that ends in each pair. A pair is worth more than an edit costs.
  struct Chain {
    double score = 0;
    std::optional<std::size_t> previous;
  };
  const auto step = [](std::int64_t shift) {
    return shift == 0 ? 1.5 : 0.5 - 1e-3 * std::log(std::abs(static_cast<double>(shift)));
  };
  const std::size_t width = before.size();
  const auto shift = [&](std::size_t cell) { return after[cell / width] - before[cell % width]; };
  std::vector<Chain> chains(after.size() * width);
  for (std::size_t cell = 0; cell < chains.size(); ++cell) {
    chains[cell].score = step(shift(cell));
    for (std::size_t earlier = 0; earlier < cell - cell % width; ++earlier) {
      if (earlier % width >= cell % width) continue;
      const double score = chains[earlier].score + step(shift(cell) - shift(earlier));
      if (score > chains[cell].score) chains[cell] = {score, earlier};
    }
  }
  for (std::optional<std::size_t> cell =
           std::ranges::max_element(chains, {}, &Chain::score) - chains.begin();
       cell; cell = chains[*cell].previous) {
    pairs[*cell / width] = *cell % width;
  }
  return pairs;
}

RegionGroups match_regions(std::span<const RunDigest* const> runs) {
  AnchorNumbers anchors;
  std::map<std::tuple<RegionKind, AnchorId, AnchorId>, std::size_t> nodes;
  std::vector<FlowGraph> graphs;
  RegionGroups groups;
  for (const RunDigest* run : runs) {
    const std::map<Anchor, AnchorId> numbers = anchors.number(*run);
    FlowGraph& graph = graphs.emplace_back();
    std::vector<std::size_t>& own = groups.of.emplace_back();
    for (const RegionDigest& region : run->regions) {
      Edge edge{numbers.at(region.from), numbers.at(region.to), 0, region.work.time()};
      edge.node = nodes.try_emplace({region.kind, edge.from, edge.to}, nodes.size()).first->second;
      own.push_back(edge.node);
      if (region.kind == RegionKind::parallel) continue;
      graph.edges.push_back(edge);
      graph.nodes.insert(edge.node);
      graph.leaving.emplace(edge.from, edge);
      graph.entering.emplace(edge.to, edge);
    }
  }
  DisjointSets sets(nodes.size());
  for (const FlowGraph& graph : graphs) {
    join_pieces(graph, graphs.front(), sets);
    join_pieces(graphs.front(), graph, sets);
  }
  std::map<std::size_t, std::size_t> numbers;
  for (std::vector<std::size_t>& own : groups.of) {
    for (std::size_t& node : own)
      node = numbers.try_emplace(sets.root(node), numbers.size()).first->second;
  }
  groups.count = numbers.size();
  return groups;
}

}  // namespace parallax::compare
