// Names the wait in one call, by Scalasca's definitions.
#pragma once

#include "analysis/diagnosis/results.h"
#include "store/match/steps.h"

namespace parallax::diagnosis {

/// It starts when the call is entered.
struct Wait {
  WaitKind kind = WaitKind::late_sender;
  Nanos time = 0;
  Nanos sent = 0;  ///< when a late sender entered its call
};

inline std::optional<Wait> wait_in(Span call, MpiRole role, std::span<const match::Edge> edges) {
  using Kind = match::Edge::Kind;
  // Indexed by Pattern. Scalasca names no wait for neighbours, or for making a communicator.
  static constexpr std::array<std::optional<WaitKind>, 7> kCollectiveWaits{
      WaitKind::at_barrier, WaitKind::at_nxn, WaitKind::late_broadcast, WaitKind::early_reduce,
      WaitKind::early_scan};
  Wait sender;
  Nanos other = 0;
  std::optional<WaitKind> other_kind;
  for (const match::Edge& edge : edges) {
    const Nanos wait = std::min(edge.waits_until, call.end) - call.begin;
    if (edge.kind <= Kind::probe) {
      if (wait > sender.time) sender = {WaitKind::late_sender, wait, edge.time};
    } else if (wait > other) {
      other = wait;
      other_kind =
          edge.kind == Kind::send
              ? WaitKind::late_receiver
              : kCollectiveWaits[std::min<std::size_t>(static_cast<std::size_t>(edge.pattern), 6)];
    }
  }
  if (role == MpiRole::test) return std::nullopt;
  if (sender.time != 0 && (sender.time >= other || other_kind == WaitKind::late_receiver))
    return sender;
  if (other_kind) return Wait{*other_kind, other};
  return std::nullopt;
}

}  // namespace parallax::diagnosis
