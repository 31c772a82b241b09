// Sums by key, in flat arrays: a histogram of thousands of threads has a million cells.
#pragma once

#include <array>

#include "table/engine/function.h"

namespace parallax::table {

/// What a cell keeps of a function. Times are nanoseconds. Unknown values are left out.
enum class Statistic : std::uint8_t {
  time,  ///< this and the next two need no function
  time_squares,
  pieces,
  known_time,
  nonzero_time,
  nonzero_pieces,
  integral,
  magnitude,  ///< the integral of the absolute value
  piece_sum,
  amount,    ///< each value is shared out over its step's time
  at_start,  ///< each value counts where its step begins
  steps,     ///< this and the next two count a step once in each cell that it touches
  step_sum,
  step_squares,
  least,  ///< this and the next two are unknown without a value
  least_nonzero,
  most,
};

constexpr bool is_extreme(Statistic statistic) {
  return statistic >= Statistic::least;
}
/// Whether the sum depends on where the other functions cut the time into pieces.
constexpr bool counts_pieces(Statistic statistic) {
  using enum Statistic;
  return statistic == time_squares || statistic == pieces || statistic == nonzero_pieces ||
         statistic == piece_sum;
}
/// Whether it takes a step as a whole, and not instant by instant.
constexpr bool counts_steps(Statistic statistic) {
  return statistic >= Statistic::at_start && !is_extreme(statistic);
}

/// If the statistic is the integral of `rate(value)` over time, calls `use(rate)`.
template <class Use>
void with_rate(Statistic statistic, const Use& use) {
  if (statistic == Statistic::known_time) use([](double) { return 1.0; });
  if (statistic == Statistic::nonzero_time) use([](double value) { return value != 0 ? 1.0 : 0; });
  if (statistic == Statistic::integral) use([](double value) { return value; });
  if (statistic == Statistic::magnitude) use([](double value) { return std::abs(value); });
}

struct Term {
  Statistic statistic = Statistic::time;
  FunctionPtr of;
  FunctionPtr repeats;  ///< if set, `steps` and the next two count each step this many times
  bool operator==(const Term&) const = default;
};

/// A number for each term.
using Sums = std::span<const double>;
std::vector<double> no_sums(std::span<const Term> terms);
void add_sums(std::span<const Term> terms, Sums more, double* sums);

/// Throws a UsageError if a table cannot have that many cells.
void check_size(std::size_t cells);

constexpr std::size_t kAxisCount = 3;
using Key = std::array<double, kAxisCount>;

/// Numbers lists of `kCount` values in the order in which they are first seen. It compares bits.
template <std::size_t kCount>
class KeyNumbers {
 public:
  using Values = std::array<double, kCount>;

  KeyNumbers() : KeyNumbers(16) {}
  /// `room` is a power of two.
  explicit KeyNumbers(std::size_t room) : slots_(room, kFree) {}

  [[gnu::always_inline]] std::uint32_t operator[](const Values& key) {
    const std::size_t slot = slot_of(key);
    return slots_[slot] != kFree ? slots_[slot] : insert(key, slot);
  }
  const std::vector<Values>& keys() const { return keys_; }

 private:
  static constexpr std::uint32_t kFree = ~std::uint32_t{0};

  [[gnu::always_inline]] std::size_t slot_of(const Values& key) const {
    constexpr std::uint64_t kSpread = 0x9E3779B97F4A7C15U;
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
    std::uint64_t hash = 0;
#pragma GCC unroll 4
    for (const double value : key)
      hash = (hash ^ hash >> 32 ^ bits(value) ^ bits(value) >> 40) * kSpread;
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t slot = hash >> std::countl_zero(mask | 1);; slot = (slot + 1) & mask) {
      if (slots_[slot] == kFree) return slot;
      std::uint64_t difference = 0;
#pragma GCC unroll 4
      for (std::size_t index = 0; index < kCount; ++index) {
        difference |= bits(keys_[slots_[slot]][index]) ^ bits(key[index]);
      }
      if (difference == 0) return slot;
    }
  }

  [[gnu::noinline]] std::uint32_t insert(Values key, std::size_t slot) {
    slots_[slot] = keys_.size();
    keys_.push_back(key);
    // Each key that is not in its first slot costs a mispredicted branch whenever it comes.
    if (keys_.size() * 4 > slots_.size()) {
      slots_.assign(4 * slots_.size(), kFree);
      for (std::uint32_t old = 0; old < keys_.size(); ++old) slots_[slot_of(keys_[old])] = old;
    }
    return keys_.size() - 1;
  }

  std::vector<std::uint32_t> slots_;
  std::vector<Values> keys_;
};

/// No two have the same key.
struct Cells {
  std::vector<Key> keys;
  std::vector<double> sums;  ///< by cell, then by term

  /// Calls `visit(key, sums)` for each.
  template <class Visit>
  void for_each(std::size_t terms, const Visit& visit) const {
    for (std::size_t cell = 0; cell < keys.size(); ++cell) {
      visit(keys[cell], Sums(sums.data() + cell * terms, terms));
    }
  }
};

/// Joins the cells that have the same key.
class CellAdder {
 public:
  explicit CellAdder(std::span<const Term> terms) : terms_(terms) {}

  void add(const Key& key, Sums more) {
    const std::size_t first = numbers_[key] * terms_.size();
    if (first == sums_.size()) {
      sums_.insert(sums_.end(), more.begin(), more.end());
    } else {
      add_sums(terms_, more, sums_.data() + first);
    }
  }
  std::size_t size() const { return numbers_.keys().size(); }
  Cells take() { return {numbers_.keys(), std::move(sums_)}; }

 private:
  std::span<const Term> terms_;
  KeyNumbers<kAxisCount> numbers_;
  std::vector<double> sums_;
};

}  // namespace parallax::table
