#include "table/engine/split.h"

#include <utility>

namespace parallax::table {
namespace {

class Splitter {
 public:
  Splitter(const Question& question, const Objects& objects)
      : objects_(objects),
        level_(question.level()),
        split_{.own = question, .shared = {.window = question.window}} {}

  std::optional<SplitQuestion> run() {
    Question& own = split_.own;
    for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
      if (!take(own.axes[axis].function)) continue;
      split_.shared.axes[axis] = own.axes[axis];
      own.axes[axis].function = nullptr;
    }
    for (std::size_t index = 0; index < own.terms.size(); ++index) {
      Term& term = own.terms[index];
      cannot_ |= counts_pieces(term.statistic) || take(term.repeats);
      if (!take(term.of)) continue;
      if (term.statistic != Statistic::time) {
        cannot_ |= counts_steps(term.statistic);
        split_.shared.terms.push_back(term);
        split_.shared_terms.push_back(index);
      }
      term.of = nullptr;
    }
    if (own.condition) sort_out(std::exchange(own.condition, nullptr));
    if (cannot_ || !has_shared_ || !is_shared(split_.shared.level())) return std::nullopt;
    return std::move(split_);
  }

 private:
  bool is_shared(Level level) const {
    // Fewer objects than this read a function's steps faster than they would its digest.
    constexpr std::size_t kFewReaders = 32;
    return objects_.count(level_) > kFewReaders * objects_.count(level);
  }
  bool has_shared_fold(const Function& function) const {
    return (function.folds && is_shared(function.level)) ||
           std::ranges::any_of(function.inputs, [this](const FunctionPtr& input) {
             return has_shared_fold(*input);
           });
  }

  /// Whether `function` goes to the shared side.
  bool take(const FunctionPtr& function) {
    if (!function || !has_shared_fold(*function)) return false;
    cannot_ |= !is_shared(function->level);
    has_shared_ = true;
    return true;
  }

  void sort_out(const FunctionPtr& condition) {
    if (condition->is_conjunction && !is_shared(condition->level) && has_shared_fold(*condition)) {
      for (const FunctionPtr& part : condition->inputs) sort_out(part);
      return;
    }
    FunctionPtr& side = take(condition) ? split_.shared.condition : split_.own.condition;
    side = side ? both(side, condition) : condition;
  }

  const Objects& objects_;
  Level level_;
  SplitQuestion split_;
  bool has_shared_ = false;
  bool cannot_ = false;
};

}  // namespace

std::optional<SplitQuestion> split_question(const Question& question, const Objects& objects) {
  return Splitter(question, objects).run();
}

}  // namespace parallax::table
