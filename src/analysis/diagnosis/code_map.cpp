#include "analysis/diagnosis/code_map.h"

namespace parallax::diagnosis {
namespace {

Place place_with(std::uint64_t key) {
  const auto region = static_cast<RegionId>(key >> 32);
  const auto context = static_cast<std::uint32_t>(key);
  if (region == match::kNoRegion) return {};
  if (context < kNoSiteBit) return {region, context};
  if (context == kNoSiteBit) return {region};
  return {region, kUnknownSite, context - kNoSiteBit - 1};
}

/// The end of a thread is one place, whatever region is open then.
KeyPair section_key(PlaceId from, std::uint64_t to) {
  return {from, to >> 32 == match::kNoRegion ? key_of({}) : to};
}

}  // namespace

CodeMap::CodeMap(const Run& run) : places(1), sections(1), cells(run.threads.size()) {
  for (std::uint32_t thread = 0; thread < cells.size(); ++thread) cells[thread].thread = thread;
  place_numbers_[{}] = 0;
  section_numbers_[section_key(0, key_of({}))] = 0;
  cell_numbers_.max_load_factor(0.8F);
}

std::optional<CellId> CodeMap::find(std::uint32_t thread, KeyPair ends) const {
  const auto from = place_numbers_.find(place_with(ends.first));
  if (from == place_numbers_.end()) return std::nullopt;
  const auto section = section_numbers_.find(section_key(from->second, ends.second));
  if (section == section_numbers_.end()) return std::nullopt;
  const auto found = cell_numbers_.find({section->second, thread});
  return found == cell_numbers_.end() ? std::nullopt : std::optional(found->second);
}

SectionId CodeMap::section_after(PlaceId from, std::uint64_t to) {
  const auto [section, is_new] =
      section_numbers_.try_emplace(section_key(from, to), sections.size());
  if (is_new) {
    const auto [place, is_new_place] = place_numbers_.try_emplace(place_with(to), places.size());
    if (is_new_place) places.push_back(place->first);
    sections.push_back({from, place->second});
  }
  return section->second;
}

CellId CodeMap::find_or_add(CellId previous, const match::Call& call) {
  const SectionId section = section_after(cells[previous].to, key_of(call));
  const auto [cell, is_new] = cell_numbers_.try_emplace({section, call.thread}, cells.size());
  if (is_new) cells.push_back({section, call.thread, sections[section].to, {}, key_of(call)});
  return cell->second;
}

}  // namespace parallax::diagnosis
