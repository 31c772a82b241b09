// Numbers the places of a program, the regions between them, and each thread's share of a region.
#pragma once

#include <tsl/robin_map.h>

#include <map>

#include "analysis/diagnosis/results.h"
#include "store/match/steps.h"

namespace parallax::diagnosis {

using PlaceId = std::uint32_t;
using SectionId = std::uint32_t;  ///< a CodeRegion; RegionId is taken by the store's functions
using CellId = std::uint32_t;

constexpr std::uint32_t kNoSiteBit = 1U << 31;

/// Stands for the place of a call, in any process.
inline std::uint64_t key_of(const match::Call& call) {
  const std::uint32_t context =
      call.site != kUnknownSite ? call.site : (call.caller + 1) | kNoSiteBit;
  return std::uint64_t{call.region} << 32 | context;
}

using KeyPair = std::pair<std::uint64_t, std::uint64_t>;
struct KeyPairHash {
  std::size_t operator()(const KeyPair& keys) const { return mix(keys.first, keys.second); }
};

class CodeMap {
 public:
  struct Section {
    PlaceId from = 0;
    PlaceId to = 0;
  };
  /// A section on one thread.
  struct Cell {
    SectionId section = 0;
    std::uint32_t thread = 0;
    PlaceId to = 0;
    std::array<CellId, 2> followed_by{};  ///< lately; it spares most look-ups
    std::uint64_t key = 0;                ///< of the place `to`
  };

  CodeMap() = default;
  /// The first cells, one for each thread, stand for the threads' starts.
  explicit CodeMap(const Run& run);

  /// The cell that lies between the cell `previous` and `call`. Makes it if it is new.
  CellId advance(CellId previous, const match::Call& call) {
    if (const CellId cell = guess(previous, call)) return cell;
    const CellId older = cells[previous].followed_by[0];
    const CellId cell = find_or_add(previous, call);
    cells[previous].followed_by = {cell, older};
    return cell;
  }
  /// `ends` are the keys of the calls before and after it.
  std::optional<CellId> find(std::uint32_t thread, KeyPair ends) const;

  std::vector<Place> places;
  std::vector<Section> sections;
  std::vector<Cell> cells;

 private:
  /// 0 if `call` has not lately followed `previous`.
  CellId guess(CellId previous, const match::Call& call) const {
    for (const CellId cell : cells[previous].followed_by) {
      if (cell != 0 && cells[cell].key == key_of(call)) return cell;
    }
    return 0;
  }
  CellId find_or_add(CellId previous, const match::Call& call);

  SectionId section_after(PlaceId from, std::uint64_t to);

  /// In two halves, since one number of 64 bits would make each bucket half as large again.
  using CellKey = std::pair<SectionId, std::uint32_t>;
  struct CellKeyHash {
    std::size_t operator()(const CellKey& key) const { return mix(key.first, key.second); }
  };

  std::map<Place, PlaceId> place_numbers_;
  tsl::robin_map<KeyPair, SectionId, KeyPairHash> section_numbers_;  ///< see section_key
  tsl::robin_map<CellKey, CellId, CellKeyHash> cell_numbers_;        ///< by section and thread
};

}  // namespace parallax::diagnosis
