// The causes among which a difference in elapsed time is divided.
#pragma once

#include <array>
#include <cstdint>

namespace parallax::compare {

enum class LossKind : std::uint8_t {
  more_instructions,
  lower_ipc,
  lower_frequency,
  computation_growth,  ///< the three above, where no counters tell them apart
  load_imbalance,
  serialisation,
  serial_section,
  latency,
  bandwidth,
  late_receiver,
  io,
  noise,
  communication,  ///< MPI's time in a run that does not show its reasons
  openmp_imbalance,
  openmp_overhead,
  lock_contention,
  oversubscription,
  measurement,
  other,  ///< neither computing, nor MPI, nor OpenMP
};
constexpr std::size_t kLossKindCount = 19;

constexpr bool is_computing(LossKind kind) {
  return kind <= LossKind::computation_growth;
}

/// Elapsed seconds for each kind.
struct LossTimes {
  std::array<double, kLossKindCount> times{};

  double& operator[](LossKind kind) { return times[static_cast<std::size_t>(kind)]; }
  double operator[](LossKind kind) const { return times[static_cast<std::size_t>(kind)]; }
  void add(const LossTimes& other, double weight = 1);
  double sum() const;
};

struct LossWords {
  const char* name;    ///< in JSON
  const char* worse;   ///< "lower IPC"
  const char* better;  ///< "higher IPC"
  const char* advice;
};

const LossWords& words_for(LossKind kind);

}  // namespace parallax::compare
