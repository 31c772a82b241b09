// Plays an MPI program on an imaginary machine, and writes the run. Calls must be made in an order
// in which they could happen: a message is sent before it is received.
#pragma once

#include <deque>
#include <map>

#include "tests/support/run_builder.h"

namespace parallax::test {

struct Machine {
  Nanos latency = 0;
  double nanos_per_byte = 0;
  /// By rank: what its clock shows at a true time. If empty, all share the true clock.
  std::vector<ClockMap> clocks;
};

class Simulation {
 public:
  /// Every rank returns from MPI_Init at this time.
  static constexpr Nanos kStart = 1000;

  explicit Simulation(Rank ranks, Machine machine = {});

  Rank ranks() const { return static_cast<Rank>(now_.size()); }
  Nanos now(Rank rank) const { return now_[rank]; }
  void work(Rank rank, Nanos time) { now_[rank] += time; }
  /// Returns at once. `line` is in app.c.
  void send(Rank from, Rank to, std::uint32_t line, std::uint64_t bytes = 8);
  void receive(Rank from, Rank to, std::uint32_t line);
  /// An MPI_Ssend and its MPI_Recv, on `line` and the next.
  void handshake(Rank from, Rank to, std::uint32_t line, std::uint64_t bytes = 8);
  void allreduce(std::uint32_t line);
  void call(Rank rank, const std::string& function, Nanos until, const std::vector<Part>& parts,
            std::uint32_t line);

  RunBuilder& builder() { return builder_; }
  /// Every rank calls MPI_Finalize. The simulation must outlive the run.
  Run finish();

 private:
  Nanos transfer(std::uint64_t bytes) const;

  Machine machine_;
  RunBuilder builder_;
  std::vector<Nanos> now_;
  std::map<std::pair<Rank, Rank>, std::deque<std::pair<Nanos, std::uint64_t>>> in_flight_;
};

Part collective(Pattern pattern, Rank members, Rank root = kNoRank, RequestId request = kNoRequest);

}  // namespace parallax::test
