// What `parallax probe` found out about a machine, as plain data. Times are seconds, sizes bytes,
// and rates are per second and per rank. What was not measured is empty.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "format/basics.h"

namespace parallax::machine {

struct Figure {
  double median = 0;
  double low = 0;  ///< the median's 95% interval
  double high = 0;
  double tail = 0;  ///< 1 sample in 100 is worse
  std::uint32_t samples = 0;

  bool operator==(const Figure&) const = default;
};

/// `amount` for each of these times.
Figure rate_of(double amount, const Figure& time);

/// A time by message size.
struct Curve {
  struct Point {
    std::uint64_t bytes = 0;
    Figure time;
    bool operator==(const Point&) const = default;
  };
  std::vector<Point> points;  ///< by rising size

  bool empty() const { return points.empty(); }
  /// Messages under 32 KiB tell nothing of it.
  bool shows_bandwidth() const { return !empty() && points.back().bytes >= 32 << 10; }
  // These need a point.
  const Figure& latency() const { return points.front().time; }
  /// At the largest size.
  Figure bandwidth() const;
  /// Straight between the points, and at the last one's rate beyond it.
  double time(double bytes) const;

  bool operator==(const Curve&) const = default;
};

struct Network {
  Rank ranks = 0;  ///< of a ring or a collective

  // Two ranks, while all others rest.
  Curve pingpong;     ///< one way
  Curve same_buffer;  ///< likewise, with one buffer that nobody writes or reads
  Curve exchange;     ///< one message each way at once
  Curve stream;       ///< for each of many messages in one direction
  /// The time inside MPI's calls, with ample time between them.
  Curve send_overhead, receive_overhead;
  /// The largest message that is sent before its receive is posted.
  std::optional<std::uint64_t> eager_limit;

  // All ranks at once.
  Curve all_pairs;  ///< ping-pong
  Curve ring_natural, ring_random;
  Curve alltoall;  ///< by the size for each peer
  Curve allreduce;
  Curve halo;          ///< for each message of a step
  Curve message_rate;  ///< for each message that a rank sends

  bool operator==(const Network&) const = default;
};

struct NamedCurve {
  const char* key;  ///< in the file
  const char* title;
  Curve Network::*curve;
  bool of_two_ranks;
};
extern const std::array<NamedCurve, 13> kCurves;

/// Of one rank while all others rest, and of the slowest while all are busy.
struct Pace {
  std::optional<Figure> alone, all;

  /// The median that holds for a job that fills the machine.
  std::optional<double> busy() const;
  bool operator==(const Pace&) const = default;
};

struct MemoryLevel {
  std::string name;               ///< "L1", "L2", ... or "memory"
  std::uint64_t bytes = 0;        ///< its size; 0 for main memory
  std::uint64_t working_set = 0;  ///< of the test, for a rank alone
  Pace bandwidth;                 ///< of a[i] = b[i] + s * c[i], at 24 bytes an element
  Pace latency;                   ///< of a load whose address comes from the one before

  bool operator==(const MemoryLevel&) const = default;
};

/// What all ranks lose when they repeat one short piece of work.
struct Noise {
  Figure quantum;            ///< the piece's time
  double share = 0;          ///< of a rank's time, on average
  double share_in_step = 0;  ///< if all waited for the slowest after each piece
  double longest = 0;        ///< interruption
  bool operator==(const Noise&) const = default;
};

struct Machine {
  std::string host, processor, mpi, date;
  Rank ranks = 0;  ///< that took part
  std::uint32_t hosts = 1;
  double timer_resolution = 0;
  double timer_cost = 0;
  std::vector<std::string> warnings;

  /// Of all ranks. With several hosts, its two ranks are on different ones.
  Network network;
  /// Only with several hosts.
  std::optional<Network> within_host, between_hosts;

  Pace fma, dgemm;  ///< double-precision operations a second
  std::string instructions, blas;
  std::vector<MemoryLevel> memory;  ///< main memory last
  std::optional<Noise> noise;

  /// The best that is known of two ranks on one host, or on two. Its curves may be empty.
  const Network& link(bool same_host) const {
    return same_host && within_host ? *within_host : network;
  }

  bool operator==(const Machine&) const = default;
};

/// A Machine's networks. With one host there is only "within a host".
struct Scope {
  std::string name;
  const Network* network = nullptr;
  bool has_own_pair = true;  ///< if not, its figures of two ranks repeat another scope's
};
std::vector<Scope> scopes_of(const Machine& machine);

/// Whether bytes over time is a bandwidth. For the overheads it is not.
inline bool moves_data(const NamedCurve& named) {
  return named.curve != &Network::send_overhead && named.curve != &Network::receive_overhead;
}

}  // namespace parallax::machine
