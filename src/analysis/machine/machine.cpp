#include "analysis/machine/machine.h"

#include <cmath>

namespace parallax::machine {

const std::array<NamedCurve, 13> kCurves{{
    {"pingpong", "ping-pong", &Network::pingpong, true},
    {"pingpong_same_buffer", "ping-pong, same buffer", &Network::same_buffer, true},
    {"exchange", "both ways at once", &Network::exchange, true},
    {"stream", "stream, one way", &Network::stream, true},
    {"send_overhead", "sender's overhead", &Network::send_overhead, true},
    {"receive_overhead", "receiver's overhead", &Network::receive_overhead, true},
    {"pingpong_all_pairs", "ping-pong, all pairs", &Network::all_pairs, false},
    {"ring_natural", "natural ring", &Network::ring_natural, false},
    {"ring_random", "random ring", &Network::ring_random, false},
    {"alltoall", "all-to-all", &Network::alltoall, false},
    {"allreduce", "allreduce", &Network::allreduce, false},
    {"halo", "halo, for each message", &Network::halo, false},
    {"message_rate", "message rate", &Network::message_rate, false},
}};

Figure rate_of(double amount, const Figure& time) {
  return {amount / time.median, amount / time.high, amount / time.low, amount / time.tail,
          time.samples};
}

Figure Curve::bandwidth() const {
  return rate_of(static_cast<double>(points.back().bytes), points.back().time);
}

double Curve::time(double bytes) const {
  const auto size = [](const Point& point) { return static_cast<double>(point.bytes); };
  const auto above = std::ranges::lower_bound(points, bytes, {}, size);
  if (above == points.begin()) return above->time.median;
  const Point& below = *std::prev(above);
  if (above == points.end()) return below.time.median * bytes / size(below);
  return std::lerp(below.time.median, above->time.median,
                   (bytes - size(below)) / (size(*above) - size(below)));
}

std::optional<double> Pace::busy() const {
  if (all) return all->median;
  if (alone) return alone->median;
  return std::nullopt;
}

std::vector<Scope> scopes_of(const Machine& machine) {
  if (!machine.within_host)
    return {{machine.hosts == 1 ? "within a host" : "between hosts", &machine.network}};
  std::vector<Scope> scopes{{"within a host", &*machine.within_host}};
  if (machine.between_hosts) scopes.push_back({"between hosts", &*machine.between_hosts});
  scopes.push_back({"on all hosts", &machine.network, !machine.between_hosts});
  return scopes;
}

}  // namespace parallax::machine
