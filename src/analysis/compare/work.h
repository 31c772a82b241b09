// Computing time with its counters, in a form that can be added up and averaged.
#pragma once

#include "analysis/counters.h"

namespace parallax::compare {

class Work {
 public:
  Work() = default;
  explicit Work(double seconds, const CounterTotals& counters = {});

  void add(const Work& other, double weight = 1);
  Work operator*(double factor) const;
  /// The same counts in `share` of the time.
  Work shortened(double share) const;

  double time() const { return time_; }
  /// A count is unknown unless it covers nearly all of the time.
  std::optional<double> instructions() const { return known(instructions_); }
  std::optional<double> cycles() const { return known(cycles_); }
  std::optional<double> l2_misses() const { return known(l2_misses_); }

  std::optional<double> ipc() const;
  std::optional<double> frequency() const;
  std::optional<double> instructions_per_microsecond() const;
  std::optional<double> misses_per_thousand() const;

 private:
  struct Count {
    double amount = 0;
    double time = 0;  ///< that it covers
  };
  std::optional<double> known(const Count& count) const;

  double time_ = 0;
  Count instructions_, cycles_, l2_misses_;
};

/// Unknown if either is, or if `below` is not positive.
std::optional<double> quotient(std::optional<double> above, std::optional<double> below);

}  // namespace parallax::compare
