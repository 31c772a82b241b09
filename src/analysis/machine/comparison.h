// Two machine files, figure by figure.
#pragma once

#include "analysis/machine/machine.h"

namespace parallax::machine {

enum class Unit { seconds, bytes_per_second, flops, per_second };

struct Difference {
  enum class Verdict { same, better, worse };
  std::string group, name;
  Unit unit = Unit::seconds;
  Figure first, second;
  Verdict verdict = Verdict::same;  ///< on the second

  /// How many times as fast the second is.
  double speedup() const {
    return unit == Unit::seconds ? first.median / second.median : second.median / first.median;
  }
};

struct MachineComparison {
  std::vector<Difference> figures;  ///< those that both files have
  std::vector<std::string> notes;
};

/// Figures differ if their intervals are apart and their medians differ by over 10%: an interval
/// covers the seconds of one probe, and a machine changes more than that between probes.
MachineComparison compare_machines(const Machine& first, const Machine& second);

}  // namespace parallax::machine
