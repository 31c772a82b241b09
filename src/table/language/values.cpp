#include "table/language/values.h"

#include <fmt/core.h>

#include <utility>

#include "table/engine/folds.h"
#include "table/engine/transforms.h"
#include "table/text.h"

namespace parallax::table::language {
namespace {

constexpr std::array<std::string_view, 6> kStatistics = {"sum",       "mean",     "stdev",
                                                         "time_mean", "integral", "share"};
constexpr std::array<std::string_view, 4> kFolds = {"sum", "mean", "min", "max"};

double finite(double value) {
  return std::isinf(value) ? kUnknown : value;
}

/// A constant on one side spares the cutting into pieces.
template <class Operate>
Value applied(const Value& left, const Value& right, Operate operate, Unit unit) {
  Value result{.unit = std::move(unit), .is_of_steps = left.is_of_steps || right.is_of_steps};
  if (left.number && right.number) {
    result.number = operate(*left.number, *right.number);
    result.function = constant(*result.number);
  } else if (left.number || right.number) {
    result.repeats = (left.number ? right : left).repeats;
    result.function = mapped((left.number ? right : left).function,
                             [operate, number = left.number ? *left.number : *right.number,
                              is_first = left.number.has_value()](double value) {
                               return is_first ? operate(number, value) : operate(value, number);
                             });
  } else {
    result.function = combined(left.function, right.function, operate);
  }
  return result;
}

Value truth(Value value) {
  // A large group has the steps of all its threads, and each of them may have to read this.
  if (value.function->level > Level::rank && !value.number) value.function = joined(value.function);
  value.unit = {.is_fraction = true};
  value.is_of_steps = false;
  value.repeats = nullptr;
  return value;
}

template <class Compare>
Value compared(const Value& left, const Value& right, Compare compare) {
  const auto operate = [compare](double one, double other) {
    return is_known(one) && is_known(other) ? compare(one, other) : kUnknown;
  };
  return truth(applied(left, right, operate, {}));
}

/// A side that is true settles it even if the other is unknown.
Value either(const Value& left, const Value& right) {
  const auto operate = [](double one, double other) {
    return is_true(one) || is_true(other) ? 1 : is_known(one) && is_known(other) ? 0 : kUnknown;
  };
  return truth(applied(left, right, operate, {}));
}

Value zero() {
  return {.function = constant(0), .number = 0};
}

/// `value` with other steps, which no longer add up to a total.
Value with_function(Value value, FunctionPtr function) {
  value.function = std::move(function);
  value.number.reset();
  value.total.reset();
  return value;
}

/// The part of the amount `whole` that falls where `condition` holds.
FunctionPtr amount_where(const FunctionPtr& condition, const Value& whole) {
  const auto share_out = [total = *whole.total](const Pieces& pieces, Batch& batch) {
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      const Span span = pieces.span(piece);
      const Step& step = *pieces.steps(1)[piece];
      const Span own = span_of(step);
      double part = seconds(span.length());
      if (total == Statistic::at_start) {
        part =
            span.begin == own.begin && (span.length() != 0 || own.length() == 0) ? step.value : 0;
      } else if (total == Statistic::amount) {
        part = span == own ? step.value : step.value * (part / seconds(own.length()));
      }
      batch.add(span.end, is_true(pieces.steps(0)[piece]->value) ? part : kUnknown);
    }
  };
  return cut_together({condition, whole.amount ? whole.amount : condition}, share_out, false);
}

/// A call that only sends has received nothing.
Value message_sum(const Value& left, const Value& right, Arithmetic operate, Unit unit) {
  const auto sum = [operate](double one, double other) {
    if (!is_known(one) && !is_known(other)) return kUnknown;
    return operate(is_known(one) ? one : 0, is_known(other) ? other : 0);
  };
  return applied(left, right, sum, std::move(unit));
}

const std::map<std::string, Pointwise>& pointwise() {
  static const std::map<std::string, Pointwise> kFunctions = {
      {"abs", {[](double x) { return std::abs(x); }}},
      {"floor", {[](double x) { return std::floor(x); }}},
      {"ceil", {[](double x) { return std::ceil(x); }}},
      {"round", {[](double x) { return std::round(x); }}},
      {"sqrt", {[](double x) { return std::sqrt(x); }, false}},
      {"log2", {[](double x) { return finite(std::log2(x)); }, false}},
      {"log10", {[](double x) { return finite(std::log10(x)); }, false}}};
  return kFunctions;
}

struct Transform {
  enum class Result : std::uint8_t { same, same_unit, plain, time };
  FunctionPtr (*apply)(FunctionPtr);
  Result result;
  /// If set, it serves in place of `apply`, as in `with_last_known`.
  double (*look_back)(double value, double last) = nullptr;
};

const std::map<std::string, Transform>& transforms() {
  using Result = Transform::Result;
  static const std::map<std::string, Transform> kTransforms = {
      {"previous", {nullptr, Result::same, [](double, double last) { return last; }}},
      {"next",
       {[](FunctionPtr input) { return shifted(std::move(input), 1, kUnknown); }, Result::same}},
      {"stack", {stack_top, Result::same}},
      {"depth", {stack_depth, Result::plain}},
      {"delta",
       {nullptr, Result::same_unit, [](double value, double last) { return value - last; }}},
      {"accumulate", {accumulated, Result::same_unit}},
      {"length",
       {[](FunctionPtr input) { return step_length(joined(std::move(input)), 1e9); },
        Result::time}}};
  return kTransforms;
}

}  // namespace

Arithmetic arithmetic_of(std::string_view sign) {
  if (sign == "+") return [](double one, double other) { return finite(one + other); };
  if (sign == "-") return [](double one, double other) { return finite(one - other); };
  if (sign == "*") return [](double one, double other) { return finite(one * other); };
  if (sign == "/") return [](double one, double other) { return finite(one / other); };
  if (sign == "%") return [](double one, double other) { return std::fmod(one, other); };
  return nullptr;
}

const Pointwise* pointwise_of(const Node& node) {
  static constexpr Pointwise kNegate{[](double x) { return 0 - x; }};
  if (node.kind == Node::Kind::operation) return node.word == "negate" ? &kNegate : nullptr;
  const auto found = pointwise().find(node.word);
  if (node.kind != Node::Kind::call || found == pointwise().end()) return nullptr;
  expect_operands(node, 1, 1, "x");
  return &found->second;
}

Unit unit_after(const Node& operation, const Unit& left, const Unit& right) {
  if (operation.word == "*" || operation.word == "/") {
    constexpr int kHighestPower = 100;
    const int sign = operation.word == "*" ? 1 : -1;
    const Unit unit{left.seconds + sign * right.seconds, left.bytes + sign * right.bytes};
    if (std::abs(unit.seconds) + std::abs(unit.bytes) > kHighestPower)
      throw Mistake("this has no sensible unit", operation);
    return unit;
  }
  if (left.is_plain() && right.is_plain())
    return {.is_fraction = left.is_fraction && right.is_fraction};
  if (left.is_plain() || right.is_plain() || left == right) return left.is_plain() ? right : left;
  throw Mistake(
      fmt::format("one side is in {} and the other in {}", unit_name(left), unit_name(right)),
      operation);
}

void expect_operands(const Node& call, std::size_t least, std::size_t most,
                     std::string_view example) {
  if (call.operands.size() >= least && call.operands.size() <= most) return;
  throw Mistake(fmt::format("write {}({})", call.word, example), call);
}

Values::Visit::Visit(Values& values, const Node& node) : values_(values) {
  constexpr std::size_t kMostVisits = 10'000;
  if (values.depth_ == 2 * Query::kMaxDepth || ++values.visits_ > kMostVisits) {
    throw Mistake("with its definitions filled in, the expression is nested too deeply", node);
  }
  ++values.depth_;
}

std::optional<Node> Values::enter(const Node& name) {
  if (name.kind != Node::Kind::name) return std::nullopt;
  const auto own = query_.definitions.find(name.word);
  std::optional<Node> definition =
      own != query_.definitions.end() ? own->second : usual_definition(name);
  if (!definition) return std::nullopt;
  if (const auto again = std::ranges::find(open_, name.word); again != open_.end()) {
    std::string cycle;
    for (auto step = again; step != open_.end(); ++step) cycle += *step + " needs ";
    throw Mistake("the definition is cyclic: " + cycle + name.word, name);
  }
  open_.push_back(name.word);
  return definition;
}

Value Values::of(const Node& node) {
  const Visit visit(*this, node);
  if (const Pointwise* function = pointwise_of(node)) {
    const Value value = number_of(node.operands[0]);
    return applied(
        value, zero(), [apply = function->apply](double x, double) { return apply(x); },
        function->keeps_unit ? value.unit : Unit());
  }
  switch (node.kind) {
    case Node::Kind::number:
      return {.function = constant(node.number), .unit = node.unit, .number = node.number};
    case Node::Kind::text:
      throw Mistake(R"(text can only be compared with a category, as in call == "MPI_Send")", node);
    case Node::Kind::name:
      return of_name(node);
    case Node::Kind::call:
      return of_call(node);
    default:
      return of_operation(node);
  }
}

Value Values::number_of(const Node& node) {
  Value value = of(node);
  if (value.name_of && !value.is_discrete) {
    throw Mistake("this has names, not numbers. Put it after by, or compare it with a text", node);
  }
  value.name_of = nullptr;
  return value;
}

Value Values::of_name(const Node& node) {
  if (const auto known = defined_.find(node.word); known != defined_.end()) return known->second;
  if (auto value =
          with_definition(node, [this](const Node& definition) { return of(definition); })) {
    return defined_[node.word] = *value;
  }
  if (std::optional<Value> value = vocabulary_.find(node)) return *value;
  std::vector<std::string> names = Vocabulary::names();
  for (const std::string& name : usually_defined_names()) names.push_back(name);
  for (const auto& [name, definition] : query_.definitions) names.push_back(name);
  const std::string typed = query_.text.substr(node.position, node.length);
  const std::string hint =
      node.word.starts_with("mpi_")    ? fmt::format(R"(. Did you mean call == "{}"?)", typed)
      : node.word.starts_with("papi_") ? fmt::format(R"(. Did you mean counter("{}")?)", typed)
                                       : suggestion(node.word, names);
  throw Mistake("nothing is called " + typed +
                    (hint.empty() ? ". parallax table --help lists the names" : hint),
                node);
}

Value Values::of_operation(const Node& node) {
  const std::string& sign = node.word;
  if (sign == "not") return compared(number_of(node.operands[0]), zero(), std::equal_to());
  const Arithmetic arithmetic = arithmetic_of(sign);
  if (arithmetic == nullptr && sign != "and" && sign != "or") return of_comparison(node);
  const Value left = number_of(node.operands[0]);
  const Value right = number_of(node.operands[1]);
  if (sign == "or") return either(left, right);
  if (arithmetic == nullptr) return truth({.function = both(left.function, right.function)});
  const Unit unit = unit_after(node, left.unit, right.unit);
  if ((sign == "+" || sign == "-") && left.total == Statistic::at_start &&
      right.total == left.total)
    return message_sum(left, right, arithmetic, unit);
  Value result = applied(left, right, arithmetic, unit);
  // A ratio of two amounts is best averaged over time.
  if (sign == "/" && left.total && right.total) result.is_of_steps = false;
  return result;
}

Value Values::of_comparison(const Node& node) {
  const std::string& sign = node.word;
  const bool is_reversed = node.operands[0].kind == Node::Kind::text;
  const Node& first = node.operands[is_reversed ? 1 : 0];
  const Node& second = node.operands[is_reversed ? 0 : 1];
  const Value left = of(first);
  if (second.kind == Node::Kind::text) return of_match(node, left, second);
  if (left.name_of && !left.is_discrete) {
    const std::string typed = query_.text.substr(second.position, second.length);
    throw Mistake(fmt::format(R"(a name needs quotation marks. Did you mean "{}"?)", typed),
                  second);
  }
  const Value right = number_of(second);
  unit_after(node, left.unit, right.unit);
  if (sign == "==") return compared(left, right, std::equal_to());
  if (sign == "!=") return compared(left, right, std::not_equal_to());
  if (sign == "<" || sign == ">")
    return sign == "<" ? compared(left, right, std::less()) : compared(right, left, std::less());
  return sign == "<=" ? compared(left, right, std::less_equal())
                      : compared(right, left, std::less_equal());
}

Value Values::of_match(const Node& node, const Value& category, const Node& text) {
  if (node.word != "==" && node.word != "!=")
    throw Mistake("names can only be compared with == and !=", node);
  const auto fits = [pattern = lower_case(text.word)](const std::string& name) {
    return matches(pattern, lower_case(name));
  };
  if (!category.name_of) {
    // Only another run may have the event whose labels were meant.
    if (doubts_.empty())
      throw Mistake("the other side is a number, so this cannot be a text", text);
    return truth({.function = constant(kUnknown)});
  }
  if (const auto names = category.names ? category.names() : std::vector<std::string>();
      category.names && std::ranges::none_of(names, fits)) {
    doubts_.push_back({fmt::format(R"({} has nothing called "{}"{})", run_name_, text.word,
                                   suggestion(text.word, names, true)),
                       text.position, text.length, true});
  }
  const Value match{.function = having_name(category.function, category.name_of, fits)};
  return node.word == "==" ? truth(match) : compared(match, zero(), std::equal_to());
}

std::optional<Value> Values::of_transform(const Node& node) {
  using Result = Transform::Result;
  const auto found = transforms().find(node.word);
  if (found == transforms().end()) return std::nullopt;
  expect_operands(node, 1, 1, "x");
  const auto [apply, result, look_back] = found->second;
  const Value value =
      result == Result::same_unit ? number_of(node.operands[0]) : of(node.operands[0]);
  if (node.word == "stack" && value.name_of && !value.is_discrete) {
    throw Mistake("stack takes an event, whose value 0 closes what another has opened",
                  node.operands[0]);
  }
  const FunctionPtr function =
      look_back == nullptr
          ? apply(value.function)
          : with_last_known(value.function, vocabulary_.holes_in(*value.function), look_back);
  if (result == Result::same) {
    Value moved = with_function(value, function);
    moved.repeats = nullptr;
    return moved;
  }
  Value other{.function = function, .is_of_steps = result == Result::time};
  if (result != Result::plain)
    other.unit = result == Result::time ? Unit{1} : Unit{value.unit.seconds, value.unit.bytes};
  return other;
}

std::optional<Value> Values::of_fold(const Node& node) {
  const std::size_t gap = node.word.find('_');
  const std::optional<Level> level = Vocabulary::level_named(node.word.substr(0, gap));
  const std::size_t how = std::ranges::find(kFolds, node.word.substr(gap + 1)) - kFolds.begin();
  if (!level || level == Level::thread || how == kFolds.size()) return std::nullopt;
  expect_operands(node, 1, 1, "x");
  has_fold_ = true;
  Value value = number_of(node.operands[0]);
  // It is about the threads, even if all of them have the same value.
  if (finer(value.function->level, *level) == *level ||
      finer(value.function->level, *level) != value.function->level) {
    value.function = combined(
        value.function, constant(Level::thread, [](std::uint32_t) { return 0; }), std::plus());
  }
  if (static_cast<Fold>(how) == Fold::sum) value.unit.is_fraction = false;
  return Value{.function = folded(value.function, *level, static_cast<Fold>(how)),
               .unit = value.unit};
}

Value Values::of_choice(const Node& node) {
  expect_operands(node, 2, 3, "condition, x) or if(condition, x, y");
  const Value condition = number_of(node.operands[0]);
  const bool has_other = node.operands.size() == 3;
  Value chosen = has_other ? number_of(node.operands[1]) : of(node.operands[1]);
  const Value other =
      has_other ? number_of(node.operands[2]) : Value{.function = constant(kUnknown)};
  if (has_other) chosen.unit = unit_after(node, chosen.unit, other.unit);
  const auto choose = [](const Pieces& pieces, Batch& batch) {
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      const double holds = pieces.steps(0)[piece]->value;
      batch.add(pieces.span(piece).end,
                is_known(holds) ? pieces.steps(holds != 0 ? 1 : 2)[piece]->value : kUnknown);
    }
  };
  Value result = with_function(
      chosen, cut_together({condition.function, chosen.function, other.function}, choose, false));
  if (has_other) result.repeats = nullptr;
  if (chosen.total && (!has_other || other.number == 0)) {
    result.total = chosen.total == Statistic::time ? Statistic::amount : chosen.total;
    result.amount = amount_where(condition.function, chosen);
    result.filter = chosen.filter ? both(chosen.filter, condition.function) : condition.function;
  }
  return result;
}

Value Values::of_call(const Node& node) {
  const std::string& name = node.word;
  if (name == "event" || name == "counter") {
    expect_operands(node, 1, 1, "\"name\") or " + name + "(number");
    return name == "event" ? vocabulary_.event(node.operands[0])
                           : vocabulary_.counter(node.operands[0]);
  }
  if (name == "if") return of_choice(node);
  if ((name == "min" || name == "max") && node.operands.size() == 2) {
    const Value left = number_of(node.operands[0]);
    const Value right = number_of(node.operands[1]);
    const auto extreme = [sign = name == "min" ? 1 : -1](double one, double other) {
      return !is_known(one) || sign * one < sign * other ? one : other;
    };
    return applied(left, right, extreme, unit_after(node, left.unit, right.unit));
  }
  if (std::optional<Value> value = of_transform(node)) return *value;
  if (std::optional<Value> value = of_fold(node)) return *value;
  refuse_call(node);
}

void Values::refuse_call(const Node& node) const {
  const std::string& name = node.word;
  if (name == "min" || name == "max" || std::ranges::count(kStatistics, name) != 0) {
    throw Mistake(
        name + "(x) sums up a cell, so it can only come before by, and not inside another function",
        node);
  }
  if (name == "bins" || name == "each")
    throw Mistake(name + " makes an axis, so it can only come after by", node);
  if (name == "avg" || name == "average")
    throw Mistake("there is no function " + name + ". Did you mean mean?", node);
  std::vector<std::string> names = {"event", "counter", "if", "min", "max", "bins", "each"};
  for (const std::string_view each : kStatistics) names.emplace_back(each);
  for (const auto& [each, function] : pointwise()) names.push_back(each);
  for (const auto& [each, function] : transforms()) names.push_back(each);
  for (const char* level : {"rank_", "host_", "program_", "run_"}) {
    for (const std::string_view fold : kFolds) names.push_back(level + std::string(fold));
  }
  throw Mistake("there is no function " + name + suggestion(name, names), node);
}

}  // namespace parallax::table::language
