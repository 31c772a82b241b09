#include "analysis/partial_totals.h"

#include <fmt/format.h>

#include "analysis/thread_scan.h"
#include "store/words.h"

namespace parallax {
namespace {

bool can_hold_others(const Region& region) {
  return region.construct != Construct::none && region.construct != Construct::schedule &&
         region.construct != Construct::acquire && region.construct != Construct::release;
}

}  // namespace

void mark_partial_totals(Breakdown& breakdown, const std::set<RegionId>& folded) {
  const Run& run = *breakdown.run;
  if (!run.processes.front().call_cost_ps) return;
  std::set<std::string> partial;
  for (const RegionId region : folded) {
    if (run.regions[region].construct == Construct::function)
      partial.insert(run.regions[region].name);
  }
  if (!partial.empty()) {
    breakdown.warnings.push_back({fmt::format(
        "Too short or too deep to time each call: {}, such as {}. The counts are exact; self time "
        "is that of the timed calls, and the rest is in the callers'.",
        count_text(partial.size(), "function"), *partial.begin())});
  }
  if (std::ranges::any_of(run.threads, [&](const Thread& thread) {
        return !cover_of(run, thread, breakdown.window).reads_timeline;
      })) {
    for (const Region& region : run.regions) {
      if (can_hold_others(region)) partial.insert(region.name);
    }
  }
  Costs& costs = breakdown.exact;
  for (std::vector<CostLine>* lines : {&costs.functions, &costs.sites, &costs.tree}) {
    for (CostLine& line : *lines) {
      line.total_is_partial = line.count && partial.contains(line.function.function);
    }
  }
}

}  // namespace parallax
