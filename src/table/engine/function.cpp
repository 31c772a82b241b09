#include "table/engine/function.h"

#include <fmt/core.h>

namespace parallax::table {
namespace {

class ConstantCursor final : public Cursor {
 public:
  explicit ConstantCursor(double value) : value_(value) {}
  bool next(Batch& batch) override {
    batch.close(value_);
    return false;
  }

 private:
  double value_;
};

class ChangingCursor final : public Cursor {
 public:
  ChangingCursor(CursorPtr input, Change change)
      : input_(std::move(input)), change_(std::move(change)) {}
  bool next(Batch& batch) override {
    const bool goes_on = input_->next(batch);
    change_(batch.steps());
    return goes_on;
  }

 private:
  CursorPtr input_;
  Change change_;
};

class CombiningCursor final : public Cursor {
 public:
  CombiningCursor(std::vector<CursorPtr> inputs, Nanos end, Combine combine)
      : pieces_(std::move(inputs), end), combine_(std::move(combine)) {}
  bool next(Batch& batch) override {
    if (!pieces_.next()) return false;
    combine_(pieces_, batch);
    return true;
  }

 private:
  Pieces pieces_;
  Combine combine_;
};

class RewritingCursor final : public Cursor {
 public:
  RewritingCursor(std::vector<CursorPtr> inputs, Nanos end, Rewrite write)
      : write_(std::move(write)) {
    readers_.reserve(inputs.size());
    for (CursorPtr& input : inputs) readers_.emplace_back(std::move(input), end);
  }
  bool next(Batch& batch) override { return write_(readers_, batch); }

 private:
  std::vector<Reader> readers_;
  Rewrite write_;
};

}  // namespace

FunctionPtr define(Function function) {
  if (!function.folds && !function.inputs.empty()) function.level = Level::run;
  for (const FunctionPtr& input : function.inputs) {
    if (!function.folds) function.level = finer(function.level, input->level);
    function.remembers |= input->remembers;
    function.accumulates |= input->accumulates;
    function.size += input->size;
    if (!input->reach) continue;
    function.reach = coarser(function.reach.value_or(Level::thread), *input->reach);
    if (function.folds) function.reach = coarser(*function.reach, function.level);
  }
  if (function.size > Function::kMaxSize) {
    throw UsageError(fmt::format("the analysis is nested too deeply: it needs over {} operations",
                                 Function::kMaxSize));
  }
  return std::make_shared<const Function>(std::move(function));
}

FunctionPtr constant(Level level, std::function<double(std::uint32_t thread)> value) {
  const auto open = [value = std::move(value)](const Place& place, const std::vector<CursorPtr>&) {
    return std::make_unique<ConstantCursor>(value(place.thread));
  };
  return define({.level = level, .open = open});
}

FunctionPtr constant(double value) {
  return constant(Level::run, [value](std::uint32_t) { return value; });
}

FunctionPtr changed(FunctionPtr input, Change change, bool remembers) {
  const auto open = [change = std::move(change)](const Place&, std::vector<CursorPtr> inputs) {
    return std::make_unique<ChangingCursor>(std::move(inputs.front()), change);
  };
  return define({.inputs = {std::move(input)}, .open = open, .remembers = remembers});
}

FunctionPtr cut_together(std::vector<FunctionPtr> inputs, Combine combine, bool remembers) {
  const auto open = [combine = std::move(combine)](const Place& place,
                                                   std::vector<CursorPtr> cursors) {
    return std::make_unique<CombiningCursor>(std::move(cursors), place.end, combine);
  };
  return define({.inputs = std::move(inputs), .open = open, .remembers = remembers});
}

FunctionPtr both(FunctionPtr left, FunctionPtr right) {
  Function function = *combined(std::move(left), std::move(right), [](double one, double other) {
    return one == 0 || other == 0 ? 0 : is_known(one) && is_known(other) ? 1 : kUnknown;
  });
  function.is_conjunction = true;
  return std::make_shared<const Function>(std::move(function));
}

Function::Open rewriting(Rewrite write) {
  return [write = std::move(write)](const Place& place, std::vector<CursorPtr> inputs) {
    return std::make_unique<RewritingCursor>(std::move(inputs), place.end, write);
  };
}

}  // namespace parallax::table
