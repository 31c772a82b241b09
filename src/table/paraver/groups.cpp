// The functions that make a group's values of its members'. A member's change costs at most the
// logarithm of their number.
#include <set>

#include "table/engine/folds.h"
#include "table/paraver/semantics.h"

namespace parallax::table::paraver {
namespace {

using Members = std::span<const double>;

/// Which members have each value. Unknown values are left out.
class Census {
 public:
  void update(Members values, std::size_t changed) {
    if (values_.empty()) {
      values_.assign(values.size(), kUnknown);
      for (std::size_t member = 0; member < values.size(); ++member) set(member, values[member]);
    }
    set(changed, values[changed]);
  }
  /// Of several, the one whose last member comes first.
  double commonest() const { return standings_.empty() ? 0 : values_[standings_.begin()->second]; }
  bool is_unanimous() const {
    return !standings_.empty() && standings_.begin()->first == -std::ssize(values_);
  }

 private:
  void set(std::size_t member, double value) {
    if (values_[member] == value) return;
    move(member, values_[member], false);
    move(member, values_[member] = value, true);
  }
  void move(std::size_t member, double value, bool joins) {
    if (!is_known(value)) return;
    std::set<std::size_t>& holders = holders_[value];
    const auto standing = [&holders] { return std::pair(-std::ssize(holders), *holders.rbegin()); };
    if (!holders.empty()) standings_.erase(standing());
    if (joins) {
      holders.insert(member);
    } else {
      holders.erase(member);
    }
    if (holders.empty()) {
      holders_.erase(value);
    } else {
      standings_.insert(standing());
    }
  }

  std::vector<double> values_;
  std::map<double, std::set<std::size_t>> holders_;
  /// For each value, minus the number of its members, and the last of them.
  std::set<std::pair<std::ptrdiff_t, std::size_t>> standings_;
};

/// In Paraver's minimum, a member that is 0 hides all those before it, unless one is negative.
class LeastSinceZero {
 public:
  double operator()(Members values, std::size_t changed) {
    if (nodes_.empty()) {
      nodes_.resize(2 * std::bit_ceil(values.size()));
      for (std::size_t member = 0; member < values.size(); ++member) set(member, values[member]);
    }
    set(changed, values[changed]);
    const Node& all = nodes_[1];
    return all.least < 0 ? all.least : all.since_zero == HUGE_VAL ? 0 : all.since_zero;
  }

 private:
  struct Node {
    double least = HUGE_VAL;
    double since_zero = HUGE_VAL;  ///< the least after the last 0
  };

  void set(std::size_t member, double value) {
    std::size_t node = nodes_.size() / 2 + member;
    nodes_[node] = is_known(value) ? Node{value, value == 0 ? HUGE_VAL : value} : Node();
    while ((node /= 2) > 0) {
      const Node& left = nodes_[2 * node];
      const Node& right = nodes_[2 * node + 1];
      nodes_[node] = {std::min(left.least, right.least),
                      right.least == 0 ? right.since_zero : std::min(left.since_zero, right.least)};
    }
  }

  std::vector<Node> nodes_;  ///< a tournament
};

Semantic on_processor(const Choice& choice, FunctionPtr input) {
  const std::string& name = choice.name;
  if (name == "activethd" || name == "asis") return {std::move(input), Sense::same};
  if (name == "activethdsign") return composed({"sign"}, std::move(input), 1, 1);
  if (name != "activethdval" && name != "activethdvalsign") return {};
  const bool keeps_value = name == "activethdval";
  return {among(std::move(input), values_of(choice, 0, 1), keeps_value),
          keeps_value ? Sense::same : Sense::number};
}

/// Those that need all members' values.
std::pair<FoldAll, Sense> whole_fold(const Choice& choice) {
  const std::string& name = choice.name;
  const auto member = [](Members values, double index) {
    return index >= 0 && index < static_cast<double>(values.size())
               ? values[static_cast<std::size_t>(index)]
               : 0;
  };
  if (name == "threadi") {
    return {[member, index = value_of(choice, 0, 1) - 1](Members values, std::size_t) {
              return member(values, index);
            },
            Sense::same};
  }
  if (name == "changedvalue")
    return {[](Members values, std::size_t changed) { return values[changed]; }, Sense::same};
  if (name == "mode") {
    return {[census = Census()](Members values, std::size_t changed) mutable {
              census.update(values, changed);
              return census.commonest();
            },
            Sense::same};
  }
  if (name == "minimum") return {LeastSinceZero(), Sense::same};
  if (name == "addtasks") {
    return {[member, indices = values_of(choice, 0, 0)](Members values, std::size_t) {
              double sum = 0;
              for (const double index : indices) sum += member(values, index);
              return sum;
            },
            Sense::number};
  }
  if (name != "activity" && name != "inactivity") return {};
  return {
      [test = Test{Test::Kind::equal, values_of(choice, 0, 1)}, keeps_value = name == "activity",
       census = Census()](Members values, std::size_t changed) mutable {
        census.update(values, changed);
        const bool all = values[0] != 0 && test.passes(values[0]) && census.is_unanimous();
        return !all ? 0 : keeps_value ? values[0] : 1;
      },
      Sense::number};
}

}  // namespace

Semantic aggregated(const Choice& choice, FunctionPtr input, WindowLevel window_level) {
  if (window_level == WindowLevel::cpu) return on_processor(choice, std::move(input));
  const std::string& name = choice.name;
  const Level level = level_of(window_level);
  if (name == "adding" || name == "asis") return {folded(std::move(input), level, Fold::sum)};
  if (name == "average") return {folded(std::move(input), level, Fold::mean)};
  if (name == "addingsign") {
    return {mapped(folded(std::move(input), level, Fold::sum), [](double sum) { return sum > 0; })};
  }
  if (name == "maximum") {
    return {mapped(folded(std::move(input), level, Fold::most),
                   [](double most) { return std::max(0.0, most); }),
            Sense::same};
  }
  auto [fold, sense] = whole_fold(choice);
  return {fold ? folded(std::move(input), level, std::move(fold)) : nullptr, sense};
}

}  // namespace parallax::table::paraver
