// Matches a run's messages and collectives, and hands out the resulting dependency graph.
#pragma once

#include "store/match/steps.h"
#include "store/messages.h"

namespace parallax::match {

/// Something that an unfinished call still needs from other ranks.
struct Need {
  Edge::Kind kind = Edge::Kind::receive;
  SharedRanks ranks;  ///< empty for a receive from any rank
  std::int32_t tag = 0;

  /// Lists are equal only if they are shared.
  bool operator==(const Need&) const = default;
};

struct Blocked {
  std::uint32_t thread = 0;
  std::vector<Need> needs;
  bool some_could_complete = false;  ///< it also has operations that lack nothing
  std::optional<std::uint32_t>
      meeting;  ///< equal for calls that take the same turn in a collective
};

/// How far times had to move so that no effect comes before its cause.
struct ClockRepair {
  std::uint64_t violations = 0;
  Nanos largest_shift = 0;
};

struct WalkResult {
  /// Sends without a receive plus receives without a send. Nothing if a rank or a part of a
  /// timeline is missing, because the other half may lie there.
  std::optional<std::uint64_t> unmatched;
  ClockRepair repair;
  std::vector<Blocked> blocked;  ///< one for each unfinished call
};

using BatchReader = std::function<void(const Batch&)>;

struct WalkOptions {
  /// Delays a call's return until what it needed has happened, and the rank's later times with it.
  /// Without, violations are only counted.
  bool repair_clocks = true;
  /// Each gets every batch, in order. They run side by side, while the next batch is made.
  std::vector<BatchReader> readers;
  std::function<void(const MatchedMessage&)> on_message;
};

/// The order of the steps depends on the run alone. A rank is followed up to its first hole.
/// Memory follows the number of threads and of operations in flight.
WalkResult walk(const Run& run, const WalkOptions& options);

}  // namespace parallax::match
