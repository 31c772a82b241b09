#include "recorder/core/running_totals.h"

#include "format/nesting.h"
#include "recorder/core/regions.h"

namespace parallax::recorder {
namespace {

using format::Checkpoint;
using format::Total;
using format::TotalKind;

/// Past this many totals, new sites, peers and names are lumped together as unknown. The rest of
/// the table is enough for that: three kinds for each region, 65 sizes and one peer.
constexpr std::uint32_t kDetailedTotals = Checkpoint::kMaxTotals - 3 * kFirstOwnRegion - 66;

std::uint64_t key_of(const Total& total) {
  return mix(static_cast<std::uint64_t>(total.kind), std::uint64_t{total.key} << 32 | total.subkey);
}

}  // namespace

void RunningTotals::add(const CallChunk& chunk, std::vector<format::OpUse>& uses,
                        const Checkpoint& previous, Checkpoint& next) {
  next.total_count = previous.total_count;
  std::copy_n(previous.totals.begin(), previous.total_count, next.totals.begin());
  sum_chunk(chunk, chunk.span, uses, [&](Total total) {
    if (next.total_count >= kDetailedTotals && !positions_.contains(key_of(total))) {
      total.subkey = kUnknownSite;
      if (total.kind <= TotalKind::site_bytes)
        total.key = std::min<RegionId>(total.key, kOtherNames);
      if (total.kind == TotalKind::sent_to) total.key = static_cast<std::uint32_t>(kNoRank);
    }
    const auto [position, is_new] = positions_.try_emplace(key_of(total), next.total_count);
    if (is_new) next.totals[next.total_count++] = {total.kind, total.key, total.subkey};
    next.totals[position->second].count += total.count;
    next.totals[position->second].amount += total.amount;
  });
}

}  // namespace parallax::recorder
