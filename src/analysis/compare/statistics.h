// Means and intervals of repeated measurements. A busy machine makes a few runs far slower than the
// rest, so a fifth of the values at each end is set aside (Yuen's method; Welch's below 5 values).
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace parallax::compare {

constexpr double kConfidence = 0.95;

struct Interval {
  double low = 0;
  double high = 0;
  bool holds(double value) const { return low <= value && value <= high; }
};

struct Estimate {
  double mean = 0;
  std::size_t count = 0;
  double variance = 0;  ///< of the mean
  double freedom = 0;   ///< degrees of it; 0 for a single value, whose variance is unknown

  Estimate operator*(double factor) const {
    return {mean * factor, count, variance * factor * factor, freedom};
  }
  std::optional<Interval> interval() const;
};

/// The indices of the values that are not set aside.
std::vector<std::size_t> central_values(std::span<const double> values);

Estimate estimate(std::span<const double> values);

/// Of `second - first`. A single value is taken to vary as much as the other side's values do.
std::optional<Interval> difference_interval(const Estimate& first, const Estimate& second,
                                            double confidence = kConfidence);

/// Of `second / first`, for positive means.
std::optional<Interval> ratio_interval(const Estimate& first, const Estimate& second,
                                       double confidence = kConfidence);

}  // namespace parallax::compare
