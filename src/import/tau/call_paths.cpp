#include "import/tau/call_paths.h"

#include <map>
#include <utility>

#include "import/tau/timer_name.h"

namespace parallax::import::tau {
namespace {

/// The regions of a call path, outermost first.
using Chain = std::vector<RegionId>;

/// Only a counter's figures can reach the limit.
void add_figures(const Timer& timer, PathRow& row) {
  row.count += timer.calls;
  row.self = std::min(kMaxTime, row.self + timer.exclusive);
  row.total = std::min(kMaxTime, row.total + timer.inclusive);
}

/// TAU has no path of one name. What the longer paths leave of a function ran at the top.
void add_top_rows(const std::map<RegionId, PathRow>& flat, std::map<Chain, PathRow>& paths) {
  std::map<RegionId, PathRow> rest = flat;
  for (const auto& [chain, row] : paths) {
    PathRow& left = rest[chain.back()];
    left.count -= std::min(left.count, row.count);
    left.self -= std::min(left.self, row.self);
    left.total = 0;
  }
  for (const auto& [region, row] : rest) {
    if (row.count != 0) paths[{region}] = row;
  }
}

}  // namespace

/// TAU keeps only the last TAU_CALLPATH_DEPTH names of a path. Such a path goes below its caller
/// if only one row can be that caller, and otherwise below a row "... => caller" at the top.
class PathBuilder::Tree {
 public:
  Tree(PathBuilder& builder, const std::map<Chain, PathRow>& paths) : builder_(builder) {
    for (const auto& [chain, row] : paths) depth_ = std::max(depth_, chain.size());
    for (const auto& [chain, row] : paths) {
      if (chain.size() == depth_) ++contexts_[{chain.begin() + 1, chain.end()}].callers;
      ++contexts_[chain].callers;
      contexts_[{chain.begin(), chain.end() - 1}].callees.emplace_back(&chain, row);
    }
  }

  std::vector<PathRow> rows() {
    add_below(contexts_[{}], PathRow::kTop);
    // A context with one caller is still unplaced here only if that caller's row is missing.
    for (const bool all : {false, true}) {
      for (auto& [chain, context] : contexts_) {
        if (context.callees.empty() || (!all && context.callers == 1)) continue;
        std::string name = "...";
        for (const RegionId region : chain) {
          name.append(kArrow).append(builder_.functions_.at(region).definition.name);
        }
        rows_.push_back({.region = builder_.writer_.region({name}), .kind = PathKind::caller});
        add_below(context, static_cast<std::uint32_t>(rows_.size()));
      }
    }
    return std::move(rows_);
  }

 private:
  struct Context {
    std::size_t callers = 0;
    std::vector<std::pair<const Chain*, PathRow>> callees;  ///< those not yet placed
  };

  void add_below(Context& top, std::uint32_t top_row) {
    std::vector<std::pair<Context*, std::uint32_t>> pending{{&top, top_row}};
    while (!pending.empty()) {
      const auto [context, parent] = pending.back();
      pending.pop_back();
      for (auto& [chain, row] : std::exchange(context->callees, {})) {
        row.parent = parent;
        row.region = chain->back();
        if (chain->size() > 1) row.site = builder_.functions_.at(chain->end()[-2]).as_caller;
        rows_.push_back(row);
        Context& own = contexts_.at({chain->begin() + (chain->size() == depth_), chain->end()});
        if (own.callers == 1) pending.emplace_back(&own, rows_.size());
      }
    }
  }

  PathBuilder& builder_;
  std::size_t depth_ = 0;
  std::map<Chain, Context> contexts_;
  std::vector<PathRow> rows_;
};

const PathBuilder::Function& PathBuilder::function(std::string_view name, bool idle_at_top) {
  const auto [known, is_new] = by_name_[idle_at_top ? 1 : 0].try_emplace(std::string(name));
  if (is_new) {
    Function added{region_of(name)};
    if (idle_at_top && is_top_level(added.definition)) added.definition.activity = Activity::idle;
    known->second = added.region = writer_.region(added.definition);
    added.as_caller = writer_.site({added.definition.name});
    const MpiRole role = role_of(added.definition);
    added.is_milestone = role == MpiRole::init || role == MpiRole::finalize;
    functions_.try_emplace(added.region, std::move(added));
  }
  return functions_.at(known->second);
}

ProfileChunk PathBuilder::timers(const ProfileFile& file, bool idle_at_top) {
  std::map<RegionId, PathRow> flat;
  std::map<Chain, PathRow> paths;
  for (const Timer& timer : file.timers) {
    const TimerKind kind = kind_of(timer);
    if (kind == TimerKind::function) {
      const RegionId region = function(timer.name, idle_at_top).region;
      flat[region].region = region;
      add_figures(timer, flat[region]);
    } else if (kind == TimerKind::call_path) {
      Chain chain;
      for (const std::string_view name : split_path(timer.name)) {
        chain.push_back(function(name, idle_at_top).region);
      }
      add_figures(timer, paths[chain]);
    }
  }
  ProfileChunk chunk;
  for (const auto& [region, row] : flat) chunk.functions.push_back(row);
  if (paths.empty()) return chunk;
  add_top_rows(flat, paths);
  chunk.paths = Tree(*this, paths).rows();
  return chunk;
}

ProfileChunk PathBuilder::samples(const ProfileFile& file) {
  const auto is_path = [](const Timer& timer) {
    return kind_of(timer) == TimerKind::sample && timer.name.find(kArrow) != std::string::npos;
  };
  // Each sample is listed twice, alone and at the end of its path.
  const bool has_paths = std::ranges::any_of(file.timers, is_path);
  ProfileChunk chunk{.sampled = true};
  std::map<std::tuple<std::uint32_t, RegionId, SiteId, PathKind>, std::uint32_t> numbers;
  for (const Timer& timer : file.timers) {
    if (has_paths ? !is_path(timer) : kind_of(timer) != TimerKind::sample) continue;
    std::uint32_t parent = PathRow::kTop;
    for (const std::string_view name : split_path(timer.name)) {
      if (name.starts_with("[CONTEXT]") || name.starts_with("[SUMMARY]")) continue;
      format::RegionDefinition region = region_of(name);
      PathRow row{.parent = parent, .kind = PathKind::caller};
      if (name.starts_with("[SAMPLE]") || name.starts_with("[UNWIND]")) {
        row.kind = PathKind::measured;
        const SourceLocation place{region.name, region.file, std::exchange(region.line, 0)};
        if (name.starts_with("[SAMPLE]") && place.line != 0) row.site = writer_.site(place);
      }
      row.region = writer_.region(region);
      const auto [number, is_new] =
          numbers.try_emplace({parent, row.region, row.site, row.kind}, chunk.paths.size() + 1);
      if (is_new) chunk.paths.push_back(row);
      parent = number->second;
    }
    add_figures({.calls = timer.calls, .exclusive = timer.exclusive}, chunk.paths[parent - 1]);
  }
  return chunk;
}

std::vector<SiteId> PathBuilder::milestones_above(const ProfileChunk& chunk) const {
  std::vector<SiteId> sites;
  for (const PathRow& row : chunk.paths) {
    SiteId site = row.parent == PathRow::kTop ? kUnknownSite : sites[row.parent - 1];
    if (site == kUnknownSite && row.parent != PathRow::kTop) {
      const auto caller = functions_.find(chunk.paths[row.parent - 1].region);
      if (caller != functions_.end() && caller->second.is_milestone)
        site = caller->second.as_caller;
    }
    sites.push_back(site);
  }
  return sites;
}

std::vector<Total> PathBuilder::totals(const ProfileChunk& chunk, bool is_time) const {
  const std::vector<SiteId> above = milestones_above(chunk);
  const std::vector<PathRow>& rows = chunk.paths.empty() ? chunk.functions : chunk.paths;
  std::map<std::tuple<bool, RegionId, SiteId>, Total> sums;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const PathRow& row = rows[index];
    if (row.kind == PathKind::caller) continue;
    const bool nested = !above.empty() && above[index] != kUnknownSite;
    const SiteId site = nested ? above[index] : row.site;
    Total& sum = sums[{!nested, row.region, site}];
    sum = {TotalKind::calls,
           row.region,
           site,
           0,
           sum.count + row.count,
           sum.amount + (is_time ? row.self : 0)};
  }
  std::vector<Total> list;
  list.reserve(sums.size());
  for (const auto& [key, total] : sums) list.push_back(total);
  return list;
}

}  // namespace parallax::import::tau
