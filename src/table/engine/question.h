// What a table adds up: some functions, in cells by the values of up to three others.
#pragma once

#include "table/engine/bins.h"
#include "table/engine/cells.h"

namespace parallax::table {

/// How one part of a cell's key is found. By default it is 0.
struct Keying {
  enum class Kind : std::uint8_t {
    object,
    value,
    digits,  ///< the value's class, as in `to_digit_classes`
    bin,
    fitted,  ///< the value for as long as there are few. Its range is found in any case
  };
  Kind kind = Kind::object;
  Level level = Level::run;
  std::vector<bool> chosen;  ///< of the objects; empty for all
  FunctionPtr function;
  Bins bins;
  Base base = Base::decimal;  ///< for `digits`

  /// The values from `lowest` to `highest` have a key.
  double lowest() const { return kind == Kind::bin ? bins.low : -HUGE_VAL; }
  double highest() const { return kind == Kind::bin ? bins.high : HUGE_VAL; }
  /// Replaces such values by their keys. Returns what `to_digit_classes` does, and else false.
  bool to_keys(std::span<double> values) const;
};

struct Question {
  std::array<Keying, kAxisCount> axes;
  std::vector<Term> terms;
  FunctionPtr condition;  ///< may be null
  Span window;
  bool is_of_threads = false;    ///< each thread counts, even if no function tells them apart
  bool within_lives = false;     ///< a thread counts only while it exists
  bool counts_instants = false;  ///< pieces that take no time count too

  /// Each once, and at least one. Throws a UsageError if they are too large together.
  std::vector<FunctionPtr> functions() const;
  /// The level at which its pieces are cut.
  Level level() const;
  /// That of its functions together.
  std::optional<Level> reach() const;
  bool has(Keying::Kind kind) const { return std::ranges::count(axes, kind, &Keying::kind) != 0; }
  /// Unknown wherever the condition does not hold.
  FunctionPtr where_it_holds(const FunctionPtr& function) const;
};

/// The place of one of a question's functions among them, and 0 for null.
inline std::size_t index_of(const std::vector<FunctionPtr>& functions, const FunctionPtr& one) {
  return one ? std::ranges::find(functions, one) - functions.begin() : 0;
}

}  // namespace parallax::table
