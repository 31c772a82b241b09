#include "tests/support/simulation.h"

namespace parallax::test {
namespace {

std::vector<format::ProcessRecord> processes_of(Rank ranks, const Machine& machine) {
  std::vector<format::ProcessRecord> processes(ranks, {.world_size = ranks, .program = "app"});
  for (Rank rank = 0; rank < ranks; ++rank) {
    processes[rank].rank = rank;
    processes[rank].clock = machine.clocks.empty() ? 0 : rank + 1;
  }
  return processes;
}

}  // namespace

Part collective(Pattern pattern, Rank members, Rank root, RequestId request) {
  return {PartKind::collective,
          static_cast<std::uint8_t>(pattern),
          0,
          request,
          root,
          members,
          kWorldComm,
          8};
}

Simulation::Simulation(Rank ranks, Machine machine)
    : machine_(std::move(machine)), builder_(processes_of(ranks, machine_)), now_(ranks) {
  for (Rank rank = 0; rank < ranks; ++rank) call(rank, "MPI_Init", kStart, {}, 1);
}

Nanos Simulation::transfer(std::uint64_t bytes) const {
  return machine_.latency +
         static_cast<Nanos>(machine_.nanos_per_byte * static_cast<double>(bytes));
}

void Simulation::call(Rank rank, const std::string& function, Nanos until,
                      const std::vector<Part>& parts, std::uint32_t line) {
  const ClockMap clock = machine_.clocks.empty() ? ClockMap() : machine_.clocks[rank];
  until = std::max(until, now_[rank]);
  builder_.mpi(rank, function, {clock(now_[rank]), clock(until)}, parts, line);
  now_[rank] = until;
}

void Simulation::send(Rank from, Rank to, std::uint32_t line, std::uint64_t bytes) {
  in_flight_[{from, to}].emplace_back(now_[from] + transfer(bytes), bytes);
  call(from, "MPI_Send", 0, {send_to(to, bytes)}, line);
}

void Simulation::receive(Rank from, Rank to, std::uint32_t line) {
  auto& queue = in_flight_.at({from, to});
  const auto [arrival, bytes] = queue.at(0);
  queue.pop_front();
  call(to, "MPI_Recv", arrival, {receive_from(from, bytes)}, line);
}

void Simulation::handshake(Rank from, Rank to, std::uint32_t line, std::uint64_t bytes) {
  const Nanos end = std::max(now_[from], now_[to]) + transfer(bytes);
  Part part = send_to(to, bytes);
  part.detail = static_cast<std::uint8_t>(SendMode::synchronous);
  call(from, "MPI_Ssend", end, {part}, line);
  call(to, "MPI_Recv", end, {receive_from(from, bytes)}, line + 1);
}

void Simulation::allreduce(std::uint32_t line) {
  const Nanos end = std::ranges::max(now_) + transfer(8);
  for (Rank rank = 0; rank < ranks(); ++rank) {
    call(rank, "MPI_Allreduce", end, {collective(Pattern::all_to_all, ranks())}, line);
  }
}

Run Simulation::finish() {
  const Nanos end = std::ranges::max(now_) + 1;
  for (Rank rank = 0; rank < ranks(); ++rank) call(rank, "MPI_Finalize", end, {}, 999);
  return builder_.finish();
}

}  // namespace parallax::test
