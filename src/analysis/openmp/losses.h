// The time that teams lose, by cause and place. Findings are made from it.
#pragma once

#include <map>

#include "analysis/diagnosis/code_map.h"
#include "analysis/openmp/team_cursor.h"

namespace parallax::openmp {

enum class LossKind : std::uint8_t {
  serial,      ///< in the stretch from `first` to `second`
  small_team,  ///< in the region `first`, which leaves threads out
  solo,        ///< in the region `first` up to the barrier `second`, where one thread works
  imbalance,   ///< likewise, where several do
  contention,  ///< for the lock `first`
  delay,       ///< in the region `first`, of threads that start or wake late
  overhead,    ///< in the region `first`
};

struct LossKey {
  LossKind kind = LossKind::serial;
  Spot first = 0;
  Spot second = 0;
  auto operator<=>(const LossKey&) const = default;
};

/// Sums over the ranks.
struct Loss {
  RankTimes saved;  ///< what a cure would save each rank
  /// The same by the stretch between MPI calls in which it lies, for the replay.
  std::map<diagnosis::CellId, Nanos> by_cell;
  Nanos time = 0;  ///< of the passes in which it arose
  std::uint64_t passes = 0;
  std::uint64_t chunks = 0, tasks = 0, locks = 0;
  Nanos useful = 0;
  Nanos locking = 0;
  std::uint32_t threads = 0;  ///< that could share the work

  /// For uneven work, on the rank that loses most.
  struct Extremes {
    std::uint32_t busiest = 0, least_busy = 0;  ///< indices into Run::threads
    Nanos most = 0, mean = 0, least = 0;
    Nanos saved = 0;
  } work;

  /// `other` is of other ranks.
  Loss& operator+=(const Loss& other);
};

using Losses = std::map<LossKey, Loss>;

}  // namespace parallax::openmp
