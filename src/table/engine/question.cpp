#include "table/engine/question.h"

#include <fmt/core.h>

namespace parallax::table {

bool Keying::to_keys(std::span<double> values) const {
  if (kind == Kind::bin && bins.edges.empty() && bins.width > 0) {
    // As Bins::index, but the conversion is much faster than a call of floor.
    const double low = bins.low;
    const double width = bins.width;
    const double last = bins.count - 1;
    for (double& value : values) {
      value = static_cast<double>(static_cast<std::int64_t>(std::min((value - low) / width, last)));
    }
  } else if (kind == Kind::bin) {
    for (double& value : values) value = bins.index(value);
  }
  return kind == Kind::digits && to_digit_classes(values, base);
}

std::vector<FunctionPtr> Question::functions() const {
  std::vector<FunctionPtr> all;
  const auto add = [&all](const FunctionPtr& function) {
    if (function && std::ranges::count(all, function) == 0) all.push_back(function);
  };
  for (const Keying& axis : axes) add(axis.function);
  for (const Term& term : terms) {
    add(term.of);
    add(term.repeats);
  }
  add(condition);
  if (all.empty()) add(constant(1));
  std::size_t size = 0;
  for (const FunctionPtr& function : all) size += function->size;
  if (size > Function::kMaxSize) {
    throw UsageError(fmt::format("the table needs over {} operations", Function::kMaxSize));
  }
  return all;
}

Level Question::level() const {
  Level result = is_of_threads ? Level::thread : Level::run;
  for (const Keying& axis : axes) result = finer(result, axis.level);
  for (const FunctionPtr& function : functions()) result = finer(result, function->level);
  return result;
}

std::optional<Level> Question::reach() const {
  std::optional<Level> result;
  for (const FunctionPtr& function : functions()) {
    if (function->reach) result = coarser(result.value_or(Level::thread), *function->reach);
  }
  return result;
}

FunctionPtr Question::where_it_holds(const FunctionPtr& function) const {
  if (!condition) return function;
  return combined(function, condition,
                  [](double value, double holds) { return is_true(holds) ? value : kUnknown; });
}

}  // namespace parallax::table
