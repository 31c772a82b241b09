// Finds the same code in several runs, though a rebuild has moved its lines or some ranks skip
// some calls.
#pragma once

#include "analysis/compare/digest.h"

namespace parallax::compare {

struct RegionGroups {
  std::size_t count = 0;
  std::vector<std::vector<std::size_t>> of;  ///< by run, then by region
};

/// Where one run cuts code in two that another leaves whole, the pieces form one group.
RegionGroups match_regions(std::span<const RunDigest* const> runs);

/// For each of the rising line numbers `after`, its index in `before`. Lists of one length pair in
/// order. Otherwise the fewest edits are assumed, each of which moves all lines below it alike.
std::vector<std::optional<std::size_t>> align_lines(std::span<const std::int64_t> before,
                                                    std::span<const std::int64_t> after);

}  // namespace parallax::compare
