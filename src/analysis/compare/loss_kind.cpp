#include "analysis/compare/loss_kind.h"

#include <numeric>

namespace parallax::compare {

void LossTimes::add(const LossTimes& other, double weight) {
  for (std::size_t kind = 0; kind < kLossKindCount; ++kind)
    times[kind] += weight * other.times[kind];
}

double LossTimes::sum() const {
  return std::reduce(times.begin(), times.end());
}

const LossWords& words_for(LossKind kind) {
  static constexpr std::array<LossWords, kLossKindCount> kWords{{
      {"more_instructions", "more instructions", "fewer instructions",
       "This is more work, not slower work. Look for work that every rank or thread repeats, for "
       "halos that grow as the pieces shrink, and for loops that spin while they wait."},
      {"lower_ipc", "lower IPC", "higher IPC",
       "This is slower work, not more work. Look for threads that write to the same cache lines, "
       "for loops that run against the memory order, and for cores that compete for memory."},
      {"lower_frequency", "lower clock frequency", "higher clock frequency",
       "Processors slow down as more of their cores are busy, and time in the kernel or off the "
       "core looks the same. Check the binding and the power settings, or use fewer cores a node."},
      {"computation_growth", "longer computation", "shorter computation",
       "If it is more work, look for work that every rank or thread repeats. If it is slower work, "
       "look for shared cache lines, loops against the memory order, or too little memory "
       "bandwidth."},
      {"load_imbalance", "uneven work among ranks", "more even work among ranks",
       "Give the slow ranks less of this work."},
      {"serialisation", "ranks waiting in turn", "less waiting in turn",
       "Compute before receiving, or pass results on in smaller pieces."},
      {"serial_section", "serial sections", "shorter serial sections",
       "Share this work among all threads or ranks. More cores cannot shorten it."},
      {"latency", "small messages", "cheaper small messages",
       "Combine messages, exchange less often, or give each rank more work."},
      {"bandwidth", "large messages", "cheaper large messages",
       "Send only what the receiver needs, or compute while it travels."},
      {"late_receiver", "late receivers", "earlier receivers",
       "Call MPI_Irecv before the computation, or send with MPI_Isend."},
      {"io", "file I/O", "cheaper file I/O",
       "Read and write less often, in larger pieces, and from all ranks."},
      {"noise", "random delays", "fewer random delays",
       "Bind each rank to a core, keep other jobs off the hosts, and repeat the runs."},
      {"communication", "time in MPI", "less time in MPI",
       "Record a whole timeline with parallax record to see what the ranks wait for."},
      {"openmp_imbalance", "uneven work among threads", "more even work among threads",
       "Deal the iterations out in smaller pieces: schedule(static, 1), guided or dynamic."},
      {"openmp_overhead", "OpenMP's overhead", "less OpenMP overhead",
       "Merge neighbouring parallel regions, parallelise an outer loop, or use larger chunks."},
      {"lock_contention", "waiting for locks", "less waiting for locks",
       "Use a reduction or an atomic update, or let each thread keep results of its own."},
      {"oversubscription", "waiting for a core", "less waiting for a core",
       "Use no more ranks times threads than there are free cores, and record again."},
      {"measurement", "the recording's own cost", "a cheaper recording",
       "The program does not pay this when it runs alone."},
      {"other", "idle time", "less idle time",
       "Look for ranks or threads that start late, end early, or sleep."},
  }};
  return kWords[static_cast<std::size_t>(kind)];
}

}  // namespace parallax::compare
