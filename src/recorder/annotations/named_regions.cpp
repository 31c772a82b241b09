#include "recorder/annotations/annotations.h"
#include "recorder/core/shield.h"

namespace parallax::recorder {

std::optional<RegionId> NamedRegions::region_of(ThreadLog& log, std::string_view name) {
  constexpr std::size_t kLongestName = 1024;
  constexpr std::size_t kMostNames = 1 << 17;
  name = name.substr(0, kLongestName);
  const std::uint64_t key = checksum(name);
  if (const auto known = regions_.find(key); known != regions_.end()) return known->second;
  if (regions_.size() == kMostNames) return kOtherNames;
  std::optional<RegionId> region;
  shielded([&] { region = regions_[key] = log.process().definitions.named_region(name); });
  return region;
}

void NamedRegions::begin(ThreadLog& log, std::string_view name) {
  if (const std::optional<RegionId> region = region_of(log, name)) log.enter(*region, kUnknownSite);
}

void NamedRegions::end(ThreadLog& log, std::string_view name) {
  const std::optional<RegionId> region = region_of(log, name);
  const std::span<const RegionId> open = log.open_regions();
  // It must not close a parallel region or task that is still running.
  for (std::size_t depth = open.size(); depth-- > 0 && open[depth] >= kOtherNames;) {
    if (open[depth] == region) return log.leave_to(static_cast<Depth>(depth));
  }
  if (std::exchange(told_of_mismatch_, true)) return;
  shielded([&] {
    log.process().note("The program ended the region '" + std::string(name.substr(0, 80)) +
                       "' where it was not open. Such calls were ignored.");
  });
}

}  // namespace parallax::recorder
