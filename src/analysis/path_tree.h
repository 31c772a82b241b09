// A tree of call paths with their costs, and the flat profiles that follow from it.
#pragma once

#include <tsl/robin_map.h>

#include "store/run.h"

namespace parallax {

/// Nanoseconds or a counter's value. Over a large machine either can pass 2^63.
using Amount = __int128;
using FunctionId = std::uint32_t;

/// Numbers the functions of a run: its regions, and the callers that only its sites name.
class FunctionTable {
 public:
  explicit FunctionTable(const Run& run);

  FunctionId of_region(RegionId region) const { return of_region_[region]; }
  /// The function in which `site` lies, if that is known.
  std::optional<FunctionId> of_site(SiteId site) const { return of_site_[site]; }
  const SourceLocation& operator[](FunctionId function) const { return functions_[function]; }

 private:
  std::vector<SourceLocation> functions_;
  std::vector<FunctionId> of_region_;
  std::vector<std::optional<FunctionId>> of_site_;
};

struct Cost {
  std::uint64_t count = 0;
  Amount self = 0;
  Amount total = 0;
  bool pooled = false;  ///< it holds other ranks' calls too

  bool empty() const { return count == 0 && total == 0; }
  Cost& operator+=(const Cost& other);
};

/// A function at one site.
struct PathStep {
  /// Marks a function that is known only as a frame above other calls.
  static constexpr SiteId kAsCaller = ~SiteId{0};
  FunctionId function = 0;
  SiteId site = kUnknownSite;

  bool operator==(const PathStep&) const = default;
  struct Hash {
    std::size_t operator()(PathStep place) const { return mix(place.function, place.site); }
  };
};

using FlatCosts = tsl::robin_map<PathStep, Cost, PathStep::Hash>;

class PathTree {
 public:
  using Index = std::uint32_t;
  static constexpr Index kRoot = 0;
  struct Node {
    Index parent = kRoot;  ///< always an earlier node
    PathStep place;
    Cost cost;
  };

  PathTree() : nodes_(1) {}

  /// Adds the node if it is new.
  Index child(Index parent, PathStep place);
  Node& operator[](Index index) { return nodes_[index]; }
  const Node& operator[](Index index) const { return nodes_[index]; }
  Index size() const { return static_cast<Index>(nodes_.size()); }

  /// Adds counts and self times. Time outside any region is left out.
  void add(const CallChunk& chunk, Span window, const FunctionTable& functions);
  /// Adds stored rows; a total that the tool measured is kept.
  void add(std::span<const PathRow> rows, const FunctionTable& functions);

  /// Sets each total that is still 0 to the node's own cost plus the totals below it.
  void add_up();

  /// After `add_up`. A total counts only where no node above has the same key, so that recursion
  /// counts once. Without `by_site`, all keys have the site kUnknownSite.
  void flatten(bool by_site, FlatCosts& costs) const;

 private:
  using Key = std::pair<Index, PathStep>;
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return mix(key.first, PathStep::Hash()(key.second));
    }
  };

  std::vector<Node> nodes_;
  tsl::robin_map<Key, Index, KeyHash> index_;
};

}  // namespace parallax
