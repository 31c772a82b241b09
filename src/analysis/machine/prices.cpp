#include "analysis/machine/prices.h"

#include <cmath>

namespace parallax::machine {
namespace {

/// About where MPI libraries have it.
constexpr std::uint64_t kUsualEagerLimit = 32 << 10;

double share_of_others(Rank members) {
  return (members - 1.0) / members;
}

}  // namespace

const Network& link_for(const Machine& machine, bool same_host) {
  for (const Curve* curve : {&machine.link(true).pingpong, &machine.link(false).pingpong}) {
    if (curve->empty())
      throw Error(
          "the machine file has no ping-pong times. Probe with all tests, on 2 or more ranks");
    if (!curve->shows_bandwidth())
      throw Error("the machine file has no times of messages of 32 KiB or more");
  }
  return machine.link(same_host);
}

Prices::Prices(const Network& network, Rank ranks)
    : network_(network),
      fullness_(network.ranks > 2 ? std::clamp((ranks - 2.0) / (network.ranks - 2), 0.0, 1.0) : 0) {
}

/// Beyond its last size, a curve grows as ping-pong does.
double Prices::nanos_or(const Curve& curve, double bytes, double otherwise) const {
  if (curve.empty()) return otherwise;
  const double known = std::min(bytes, static_cast<double>(curve.points.back().bytes));
  return 1e9 * curve.time(known) * network_.pingpong.time(bytes) / network_.pingpong.time(known);
}

MessagePrice Prices::look_up(std::uint64_t bytes) const {
  const auto size = static_cast<double>(bytes);
  const double alone = 1e9 * network_.pingpong.time(size);
  const double crossed = nanos_or(network_.exchange, size, alone);
  const double gap = nanos_or(network_.stream, size, alone - 1e9 * network_.pingpong.time(0));
  // The ranks of a job mostly communicate at the same moments, and share links and memory.
  const double crowding =
      std::lerp(1, std::max(1.0, nanos_or(network_.all_pairs, size, alone) / alone), fullness_);
  return {crowding * alone,
          crowding * crossed,
          crowding * std::clamp(gap, 0.0, std::min(alone, crossed)),
          std::min({nanos_or(network_.send_overhead, size, 0), alone, crossed}),
          std::min(nanos_or(network_.receive_overhead, size, 0), alone),
          bytes <= network_.eager_limit.value_or(kUsualEagerLimit)};
}

double Prices::allreduce(Rank members, std::uint64_t bytes) {
  const Curve& curve = network_.allreduce;
  if (curve.empty() || network_.ranks < 2) return tree_depth(members) * message(bytes).crossed;
  const double latency = 1e9 * curve.time(0);
  const double moving = std::max(0.0, nanos_or(curve, static_cast<double>(bytes), 0) - latency);
  return latency * tree_depth(members) / tree_depth(network_.ranks) +
         moving * share_of_others(members) / share_of_others(network_.ranks);
}

double Prices::alltoall(Rank members, std::uint64_t bytes) {
  const std::uint64_t each = bytes / members;
  if (network_.alltoall.empty() || network_.ranks < 2) return (members - 1) * message(each).crossed;
  return nanos_or(network_.alltoall, static_cast<double>(each), 0) * (members - 1) /
         (network_.ranks - 1);
}

double Prices::allgather(Rank members, std::uint64_t bytes) {
  return (tree_depth(members) - 1) * message(0).crossed + message(bytes - bytes / members).crossed;
}

}  // namespace parallax::machine
