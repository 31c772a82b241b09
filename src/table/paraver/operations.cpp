// The functions that make one window's values of others: compositions and derivations.
#include <numbers>

#include "table/engine/transforms.h"
#include "table/paraver/semantics.h"

namespace parallax::table::paraver {
namespace {

FunctionPtr in_ranges(FunctionPtr input, const Choice& choice, bool keeps_value, bool is_closed) {
  return mapped(std::move(input), [highs = values_of(choice, 0, 1), lows = values_of(choice, 1, 0),
                                   keeps_value, is_closed](double value) {
    for (std::size_t range = 0; range < std::min(highs.size(), lows.size()); ++range) {
      if (value >= lows[range] && (value < highs[range] || (is_closed && value == highs[range]))) {
        return keeps_value ? value : 1.0;
      }
    }
    return 0.0;
  });
}

FunctionPtr translated(FunctionPtr input, const Choice& choice) {
  return mapped(std::move(input), [pairs = values_of(choice, 0, 0)](double value) {
    for (std::size_t pair = 0; pair + 1 < pairs.size(); pair += 2) {
      if (pairs[pair] == value) return pairs[pair + 1];
    }
    return value;
  });
}

/// How many other values were seen since this one last was, plus 1.
FunctionPtr reuse_distance(FunctionPtr input, double size) {
  const auto depth = static_cast<std::size_t>(std::clamp(size, 0.0, 65536.0));
  return scanned(
      std::move(input), [depth, recent = std::vector<double>()](double value, Span) mutable {
        if (value == 0) return 0.0;
        const auto found = std::ranges::find(recent, value);
        const std::size_t distance = found == recent.end() ? depth : found - recent.begin();
        if (found != recent.end()) recent.erase(found);
        recent.insert(recent.begin(), value);
        if (recent.size() > depth) recent.pop_back();
        return static_cast<double>(distance + 1);
      });
}

using Formula = double (*)(double value, double parameter);
struct Arithmetic {
  Formula formula;
  double usual = 0;  ///< the parameter
  Sense sense = Sense::number;
};

const std::map<std::string, Arithmetic>& arithmetic() {
  constexpr double kE = std::numbers::e;
  static const std::map<std::string, Arithmetic> kTable = {
      {"sign", {[](double x, double) { return x != 0 ? 1.0 : 0.0; }}},
      {"1-sign", {[](double x, double) { return x != 0 ? 0.0 : 1.0; }}},
      {"mod", {[](double x, double by) { return std::fmod(x, by != 0 ? by : 1); }, 1}},
      {"mod+1", {[](double x, double by) { return std::fmod(x, by != 0 ? by : 1) + 1; }, 1}},
      {"div", {[](double x, double by) { return by != 0 ? x / by : std::fmod(x, 1); }, 1}},
      {"prod", {[](double x, double by) { return x * by; }}},
      {"add", {[](double x, double more) { return x + more; }}},
      {"subs", {[](double x, double less) { return x - less; }}},
      {"complement", {[](double x, double whole) { return whole - x; }}},
      {"inversediv", {[](double x, double whole) { return x != 0 ? whole / x : 0; }, 1}},
      {"floor", {[](double x, double) { return std::floor(x); }, 0, Sense::same}},
      {"ceil", {[](double x, double) { return std::ceil(x); }, 0, Sense::same}},
      {"round", {[](double x, double) { return std::rint(x); }, 0, Sense::same}},
      {"abs", {[](double x, double) { return std::abs(x); }, 0, Sense::same}},
      {"sin", {[](double x, double) { return std::sin(x); }}},
      {"cos", {[](double x, double) { return std::cos(x); }}},
      {"arctan", {[](double x, double) { return std::atan(x); }}},
      {"sqrt(abs)", {[](double x, double) { return std::sqrt(std::abs(x)); }}},
      {"logn",
       {[](double x, double base) {
          return x > 0 ? std::max(0.0, std::log(x) / std::log(base)) : 0;
        },
        kE}},
      {"exp",
       {[](double x, double base) {
          const double power = std::pow(base, x);
          return is_known(power) && (base != 0 || x >= 0) ? power : 0;
        },
        kE}}};
  return kTable;
}

Semantic remembering(const Choice& choice, FunctionPtr input) {
  const std::string& name = choice.name;
  if (name == "stackedval") return {stack_top(std::move(input)), Sense::same};
  if (name == "instackedval")
    return {among(stack_top(std::move(input)), {value_of(choice, 0, 1)}, true)};
  if (name == "nestinglevel") return {stack_depth(std::move(input))};
  if (name == "lrudepth")
    return {accumulating(reuse_distance(std::move(input), value_of(choice, 0, 256)))};
  if (name == "enumerate")
    return {accumulated(mapped(std::move(input), [](double value) { return value != 0; }))};
  if (name == "accumulate") return {accumulated(std::move(input))};
  if (name == "delta") return {differences(std::move(input))};
  if (name == "joinbursts") return {joined(std::move(input)), Sense::same};
  return {};
}

Semantic timing(const std::string& name, FunctionPtr input, double unit) {
  if (name == "bursttime") return {step_length(std::move(input), unit), Sense::time};
  if (name == "dividebybursttime") {
    return {scanned(std::move(input), [unit](double value, Span span) {
      return span.length() == 0 ? 0 : value / (static_cast<double>(span.length()) / unit);
    })};
  }
  if (name != "begintime" && name != "endtime") return {};
  return {scanned(std::move(input),
                  [unit, begins = name == "begintime"](double, Span span) {
                    return static_cast<double>(begins ? span.begin : span.end) / unit;
                  }),
          Sense::time};
}

FunctionPtr cleared_by(FunctionPtr data, FunctionPtr control) {
  auto clear = [last = 0.0, cleared = Nanos{0}](const Step& value, const Step& by) mutable {
    const Nanos begin = span_of(value).begin;
    if (by.value < std::exchange(last, by.value)) {
      cleared = begin;
      return 0.0;
    }
    return cleared != begin || begin == 0 ? value.value : 0;
  };
  return paired(std::move(data), std::move(control), clear, true);
}

FunctionPtr enumerated_by(FunctionPtr data, FunctionPtr control) {
  auto number = [count = 0.0, last = 0.0, last_begin = Nanos{0}](const Step& value,
                                                                 const Step& by) mutable {
    const Nanos begin = span_of(value).begin;
    const Nanos before = std::exchange(last_begin, begin);
    if (by.value < std::exchange(last, by.value)) return count = 0;
    return count += before == 0 || (begin != before && value.value != 0) ? 1 : 0;
  };
  return paired(std::move(data), std::move(control), number, true);
}

}  // namespace

FunctionPtr among(FunctionPtr input, std::vector<double> values, bool keeps_value) {
  return mapped(std::move(input), [values = std::move(values), keeps_value](double value) {
    return std::ranges::find(values, value) == values.end() ? 0 : keeps_value ? value : 1;
  });
}

Semantic composed(const Choice& choice, FunctionPtr input, double unit, Nanos trace_unit) {
  const std::string& name = choice.name;
  if (name == "asis") return {std::move(input), Sense::same};
  if (const auto found = arithmetic().find(name); found != arithmetic().end()) {
    const auto [formula, usual, sense] = found->second;
    return {mapped(std::move(input), [apply = formula, parameter = value_of(choice, 0, usual)](
                                         double value) { return apply(value, parameter); }),
            sense};
  }
  const bool selects = name == "selectrange" || name == "selectrange[)";
  if (selects || name == "isinrange" || name == "isinrange[)") {
    return {in_ranges(std::move(input), choice, selects, !name.ends_with(')')),
            selects ? Sense::same : Sense::number};
  }
  if (name == "isequal")
    return {among(std::move(input), values_of(choice, 0, 1), true), Sense::same};
  if (name == "isequal(sign)") return {among(std::move(input), values_of(choice, 0, 1), false)};
  if (name == "translate") return {translated(std::move(input), choice), Sense::same};
  if (name == "timer") {
    const double limit =
        std::clamp(value_of(choice, 0, 1) * static_cast<double>(trace_unit), 0.0, 0x1p61);
    return {timed_out(std::move(input), std::llround(limit)), Sense::same};
  }
  const Semantic found = remembering(choice, input);
  return found.function ? found : timing(name, std::move(input), unit);
}

Semantic derived(const Choice& choice, FunctionPtr left, FunctionPtr right) {
  const std::string& name = choice.name;
  const auto pointwise = [&](auto combine) {
    return Semantic{combined(left, right, combine), Sense::same};
  };
  if (name == "add") return pointwise(std::plus());
  if (name == "product") return pointwise(std::multiplies());
  if (name == "substract" || name == "subtract") return pointwise(std::minus());
  if (name == "divide")
    return pointwise([](double one, double other) { return other == 0 ? 0 : one / other; });
  if (name == "maximum")
    return pointwise([](double one, double other) { return std::max(one, other); });
  if (name == "minimum")
    return pointwise([](double one, double other) { return std::min(one, other); });
  if (name == "different") return pointwise(std::not_equal_to());
  if (name == "controlled:clearby") return {cleared_by(left, right), Sense::same};
  if (name == "controlled:enumerate") return {accumulating(enumerated_by(left, right))};
  if (name == "controlled:maximum") return {gathered(left, right, Gather::most), Sense::same};
  if (name == "controlled:add") return {gathered(left, right, Gather::sum), Sense::same};
  if (name == "controlled:average") return {gathered(left, right, Gather::mean)};
  return {};
}

}  // namespace parallax::table::paraver
