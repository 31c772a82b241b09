// What is known about the difference between two clocks: the second's reading minus the first's.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "format/basics.h"

namespace parallax {

struct ClockDifference {
  double at_zero = 0;
  double slope = 0;
  double uncertainty = 0;  ///< in nanoseconds; only for choosing between estimates

  double operator()(double time) const { return at_zero + slope * time; }
};

/// Keeps a few samples from each slice of the run, so its size is fixed.
class ClockPair {
 public:
  explicit ClockPair(Span run) : run_(run) {}

  /// A message took `apparent` by the two clocks. It went to the second clock's host if `forward`.
  /// `could_wait` is how long the receiver may have been waiting for it.
  void add_message(Nanos time, Nanos apparent, bool forward, Nanos could_wait);
  /// The two left a collective that holds everybody until the last one comes.
  void add_joint_exit(Nanos time, Nanos difference);

  /// `guess` comes from the wall clocks or MPI_Init, and stands where nothing better is known.
  ClockDifference estimate(const ClockDifference& guess) const;

  struct Sample {
    Nanos time = 0;
    Nanos value = kNever;
    Nanos could_wait = 0;
  };

 private:
  static constexpr std::size_t kSlices = 16;
  struct Slice {
    std::array<Sample, 2> fastest;  ///< backward, forward
    std::array<Sample, 3> exits;
    std::uint64_t exit_count = 0;
  };
  Slice& slice_at(Nanos time);
  void keep_causal(ClockDifference& difference) const;

  Span run_;
  std::array<Slice, kSlices> slices_;
};

}  // namespace parallax
