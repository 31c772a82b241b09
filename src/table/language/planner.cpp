#include "table/language/planner.h"

#include <fmt/core.h>

#include "store/words.h"
#include "table/language/values.h"

namespace parallax::table::language {
namespace {

constexpr double kMaxBinCount = 10'000;
constexpr std::size_t kUsualStretches = 40;

/// What a cell shows.
struct Measure {
  std::function<double(const Sums& cell, const Sums& row)> formula;
  Unit unit;
  bool implies_mean = false;  ///< it has a number without a statistic around it
};

class QueryPlanner {
 public:
  QueryPlanner(const Query& query, const Subject& subject)
      : query_(query),
        plan_{.evaluator = std::make_shared<Evaluator>(
                  subject.run, Objects(subject.run), subject.run.span.end, subject.scratch_folder),
              .title = query.title,
              .window_description = subject.window.description,
              .question = {.window = subject.window.span, .within_lives = true}},
        vocabulary_(subject, plan_.evaluator->objects(), plan_.doubts),
        values_(query, vocabulary_, plan_.doubts, subject.run.path.string()) {}

  Plan plan() {
    const Measure shown = measure(query_.measure);
    plan_.formula = shown.formula;
    plan_.unit = shown.unit;
    if (vocabulary_.lacks_any()) make_cells_unknown(plan_);
    plan_.axes[kRows].name_of = vocabulary_.object_names(Level::run);
    if (query_.axes.empty()) add_axis(kRows, {Node::Kind::name, "thread"}, "thread");
    for (std::size_t axis = 0; axis < query_.axes.size(); ++axis)
      add_axis(axis, query_.axes[axis], query_.axis_names[axis]);
    if (query_.condition) plan_.question.condition = values_.number_of(*query_.condition).function;
    // Time is the threads' own, unless the question is about larger groups alone.
    plan_.question.is_of_threads = !values_.has_fold();
    set_timeline();
    return std::move(plan_);
  }

 private:
  std::function<double(const Sums&, const Sums&)> term(Statistic statistic,
                                                       const FunctionPtr& of = {}, double per = 1,
                                                       const FunctionPtr& repeats = {}) {
    return [index = term_index(plan_.question, statistic, of, repeats), per](
               const Sums& cell, const Sums&) { return cell[index] / per; };
  }

  static Measure ratio(const Measure& above, const Measure& below, Unit unit) {
    return {[above = above.formula, below = below.formula](const Sums& cell, const Sums& row) {
              return arithmetic_of("/")(above(cell, row), below(cell, row));
            },
            std::move(unit)};
  }

  /// A sum of no values is unknown, not 0.
  static Measure if_any(const Measure& sum, const Measure& seen) {
    return {[sum = sum.formula, seen = seen.formula](const Sums& cell, const Sums& row) {
              return seen(cell, row) > 0 ? sum(cell, row) : kUnknown;
            },
            sum.unit};
  }

  Measure total(const Value& value) {
    if (value.total == Statistic::time) return {term(Statistic::time, {}, 1e9), value.unit};
    if (value.total == Statistic::at_start) {
      plan_.question.counts_instants = true;
      return {term(Statistic::at_start, value.amount), value.unit};
    }
    // A counter that missed a notable part of the time would give too little.
    return {[amount = term(Statistic::amount, value.amount),
             known = term(Statistic::known_time, value.amount),
             time = term(value.filter ? Statistic::nonzero_time : Statistic::time, value.filter),
             may_be_empty = value.filter != nullptr](const Sums& cell, const Sums& row) {
              constexpr double kEnough = 0.95;
              return (may_be_empty || known(cell, row) > 0) &&
                             known(cell, row) >= kEnough * time(cell, row)
                         ? amount(cell, row)
                         : kUnknown;
            },
            value.unit};
  }

  Measure statistic(const std::string& name, const Value& value) {
    const FunctionPtr& of = value.function;
    const Unit summed{value.unit.seconds, value.unit.bytes};
    if (name == "time_mean")
      return ratio({term(Statistic::integral, of)}, {term(Statistic::known_time, of)}, value.unit);
    if (name == "integral") {
      return if_any({term(Statistic::integral, of, 1e9), {summed.seconds + 1, summed.bytes}},
                    {term(Statistic::known_time, of)});
    }
    if (name == "sum" && value.total) return total(value);
    plan_.question.counts_instants |= value.is_of_steps;
    if (name == "min" || name == "max")
      return {term(name == "min" ? Statistic::least : Statistic::most, of), value.unit};
    if (name == "mean" && !value.is_of_steps) return statistic("time_mean", value);
    const auto of_steps = [&](Statistic which) {
      return Measure{term(which, of, 1, value.repeats), summed};
    };
    const Measure steps = of_steps(Statistic::steps);
    if (name == "sum") return if_any(of_steps(Statistic::step_sum), steps);
    Measure mean = ratio(of_steps(Statistic::step_sum), steps, value.unit);
    if (name == "mean") return mean;
    return {[mean = mean.formula,
             squares = ratio(of_steps(Statistic::step_squares), steps, {}).formula](
                const Sums& cell, const Sums& row) {
              const double variance = squares(cell, row) - mean(cell, row) * mean(cell, row);
              return variance < 0 ? 0 : std::sqrt(variance);
            },
            value.unit};
  }

  static bool is_statistic(const Node& node) {
    constexpr std::array<std::string_view, 5> kNames = {"sum", "mean", "stdev", "time_mean",
                                                        "integral"};
    const bool is_extreme = (node.word == "min" || node.word == "max") && node.operands.size() != 2;
    return node.kind == Node::Kind::call &&
           (is_extreme || std::ranges::count(kNames, node.word) != 0);
  }

  /// Arithmetic applies to the cell's totals and means, so that a ratio is one of sums.
  Measure measure(const Node& node) {
    const Values::Visit visit(values_, node);
    if (node.kind == Node::Kind::number)
      return {[number = node.number](const Sums&, const Sums&) { return number; }, node.unit};
    if (auto defined =
            values_.with_definition(node, [this](const Node& inner) { return measure(inner); }))
      return *defined;
    if (node.kind == Node::Kind::operation && arithmetic_of(node.word) != nullptr) {
      const Measure left = measure(node.operands[0]);
      const Measure right = measure(node.operands[1]);
      return {[one = left.formula, other = right.formula, operate = arithmetic_of(node.word)](
                  const Sums& cell, const Sums& row) {
                return operate(one(cell, row), other(cell, row));
              },
              unit_after(node, left.unit, right.unit), left.implies_mean || right.implies_mean};
    }
    if (const Pointwise* function = pointwise_of(node)) {
      const Question before = plan_.question;
      const Measure inner = measure(node.operands[0]);
      if (!inner.implies_mean) {
        return {[of = inner.formula, apply = function->apply](const Sums& cell, const Sums& row) {
                  return apply(of(cell, row));
                },
                function->keeps_unit ? inner.unit : Unit()};
      }
      // abs(delta(x)) is the mean of the sizes, not the size of the mean.
      plan_.question = before;
    }
    if (node.kind == Node::Kind::call && node.word == "share") {
      expect_operands(node, 1, 1, "time");
      const Measure part = measure(node.operands[0]);
      return ratio(
          part, {[whole = part.formula](const Sums&, const Sums& row) { return whole(row, row); }},
          {.is_fraction = true});
    }
    if (is_statistic(node)) {
      expect_operands(node, 1, 1, "x");
      return statistic(node.word, values_.number_of(node.operands[0]));
    }
    const Value value = values_.number_of(node);
    Measure usual = statistic(value.total ? "sum" : "mean", value);
    usual.implies_mean = !value.total;
    return usual;
  }

  double constant_of(const Node& node) {
    const std::optional<double> number = values_.number_of(node).number;
    if (!number || !is_known(*number)) throw Mistake("a number should come here", node);
    return *number;
  }

  double bin_count(const Node& call) {
    if (call.operands.size() != 2)
      expect_operands(call, 4, 4, "x, count) or bins(x, count, from, to");
    const double count = constant_of(call.operands[1]);
    if (count >= 1 && count <= kMaxBinCount && count == std::floor(count)) return count;
    throw Mistake(fmt::format("the number of bins is a whole number from 1 to {}",
                              count_text(static_cast<std::uint64_t>(kMaxBinCount))),
                  call.operands[1]);
  }

  void set_bins(const Node& call, Keying& keying, AxisPlan& axis) {
    const double count = bin_count(call);
    if (call.operands.size() == 2) {
      keying.kind = Keying::Kind::fitted;
      axis.fit = [count](const Range& range) {
        if (!(range.least <= range.most)) return Bins();
        return even_bins(range.least, range.most, range.least == range.most ? 1 : count);
      };
      return;
    }
    for (const Node& edge : std::span(call.operands).subspan(2))
      unit_after(call, axis.unit, values_.number_of(edge).unit);
    keying.kind = Keying::Kind::bin;
    keying.bins = even_bins(constant_of(call.operands[2]), constant_of(call.operands[3]), count);
    if (!(keying.bins.width > 0) || std::isinf(keying.bins.width))
      throw Mistake("the bins must end above where they begin", call.operands[3]);
    // Round edges such as 0.3 are not multiples of 0.1.
    for (int edge = 0; edge <= static_cast<int>(count); ++edge) {
      const double exact = keying.bins.low + keying.bins.width * edge;
      keying.bins.edges.push_back(std::strtod(fmt::format("{:.14g}", exact).c_str(), nullptr));
    }
  }

  bool is_bare(const Node& node) const {
    return node.kind == Node::Kind::name && !query_.definitions.contains(node.word);
  }

  void add_axis(std::size_t index, const Node& node, const std::string& name) {
    Keying& keying = plan_.question.axes[index];
    AxisPlan& axis = plan_.axes[index];
    if (const std::optional<Level> level =
            is_bare(node) ? Vocabulary::level_named(node.word) : std::nullopt) {
      keying = {.level = *level};
      axis = {.name = name, .name_of = vocabulary_.object_names(*level)};
      return;
    }
    const bool has_bins = node.kind == Node::Kind::call && node.word == "bins";
    const bool has_each = node.kind == Node::Kind::call && node.word == "each";
    if (has_bins) bin_count(node);
    if (has_each) expect_operands(node, 1, 1, "x");
    const Node& inner = has_bins || has_each ? node.operands[0] : node;
    if (is_bare(inner) && inner.word == "time" && !has_each) {
      if (has_bins)
        expect_operands(node, 2, 2, "time, count), and choose the span with --window (START:END");
      return cut_time(plan_.question.window,
                      has_bins ? static_cast<std::size_t>(bin_count(node)) : kUsualStretches,
                      keying, axis);
    }
    const Value value = has_bins ? values_.number_of(inner) : values_.of(inner);
    const bool is_listed = has_each || value.name_of || value.is_discrete;
    keying = {.kind = is_listed ? Keying::Kind::value : Keying::Kind::digits,
              .function = value.function,
              .base = value.unit.is_binary() ? Base::binary : Base::decimal};
    axis = {.name = name,
            .unit = {value.unit.seconds, value.unit.bytes},
            .name_of = value.name_of,
            .is_named = value.name_of != nullptr};
    if (has_bins) set_bins(node, keying, axis);
    if (!shown_) {
      shown_ = value;
      plan_.timeline.title = name;
    }
  }

  /// It shows the first axis that is a function, or else what is measured.
  void set_timeline() {
    for (const Node* node = &query_.measure; !shown_;) {
      if (is_statistic(*node) || (node->kind == Node::Kind::call && node->word == "share")) {
        node = node->operands.data();
        continue;
      }
      plan_.timeline.title = query_.title;
      try {
        shown_ = values_.of(*node);
      } catch (const Mistake&) {
        // Arithmetic of statistics has no value at an instant, but its first function has.
        shown_ = Value{.function = plan_.question.terms.empty() ? nullptr
                                                                : plan_.question.terms.front().of};
        if (!shown_->function) shown_->function = constant(1);
      }
    }
    const FunctionPtr function = plan_.question.where_it_holds(shown_->function);
    plan_.timeline = {plan_.timeline.title,
                      function,
                      shown_->unit,
                      shown_->name_of,
                      vocabulary_.object_names(function->level),
                      function->level};
  }

  const Query& query_;
  Plan plan_;
  Vocabulary vocabulary_;
  Values values_;
  std::optional<Value> shown_;
};

}  // namespace

Plan plan_query(const Query& query, const Subject& subject) {
  return QueryPlanner(query, subject).plan();
}

}  // namespace parallax::table::language
