#include "table/holes.h"

#include <fmt/core.h>

namespace parallax::table {
namespace {

/// Sorted, and apart from each other. What `accumulates` never recovers from the first.
std::vector<Span> holes_of(const Run& run, std::span<const std::uint32_t> threads,
                           bool accumulates) {
  std::vector<Span> all;
  for (const std::uint32_t thread : threads) {
    all.insert(all.end(), run.threads[thread].holes.begin(), run.threads[thread].holes.end());
  }
  std::ranges::sort(all, {}, &Span::begin);
  std::vector<Span> united;
  for (const Span hole : all) {
    if (!united.empty() && hole.begin <= united.back().end) {
      united.back().end = std::max(united.back().end, hole.end);
    } else if (hole.length() > 0) {
      united.push_back(hole);
    }
  }
  if (accumulates && !united.empty()) return {{united.front().begin, run.span.end}};
  return united;
}

class HoleCursor final : public Cursor {
 public:
  explicit HoleCursor(std::span<const Span> holes) : holes_(holes) {}
  bool next(Batch& batch) override {
    for (const Span hole : holes_) {
      if (hole.begin > 0) batch.add(hole.begin, 0);
      batch.add(hole.end, 1);
    }
    batch.close(0);
    return false;
  }

 private:
  std::span<const Span> holes_;
};

Span longest_between(std::span<const Span> holes, Span window) {
  Span longest;
  Nanos begin = window.begin;
  const auto offer = [&](Nanos end) {
    if (std::min(end, window.end) - begin > longest.length())
      longest = {begin, std::min(end, window.end)};
  };
  for (const Span hole : holes) {
    offer(hole.begin);
    begin = std::max(begin, hole.end);
  }
  offer(window.end);
  return longest;
}

}  // namespace

FunctionPtr hole_function(const Run& run, const Objects& objects, Level level, bool accumulates) {
  std::vector<std::vector<Span>> holes(objects.count(level));
  for (std::uint32_t object = 0; object < holes.size(); ++object) {
    holes[object] = holes_of(run, objects.threads(level, object), accumulates);
  }
  auto open = [&objects, level, holes = std::move(holes)](const Place& place,
                                                          const std::vector<CursorPtr>&) {
    return std::make_unique<HoleCursor>(holes[objects.of(level, place.thread)]);
  };
  return define({.level = level, .open = std::move(open)});
}

void mind_holes(Plan& plan, bool as_paramedir) {
  const Run& run = plan.evaluator->run();
  const Objects& objects = plan.evaluator->objects();
  const Span window = plan.question.window;
  const bool accumulates = std::ranges::any_of(plan.question.functions(), &Function::accumulates);
  const std::vector<Span> holes = holes_of(run, objects.threads(Level::run, 0), accumulates);
  FunctionPtr& shown = plan.timeline.function;
  if (!holes.empty() && !as_paramedir && shown->reach) {
    shown = combined(shown, hole_function(run, objects, *shown->reach, shown->accumulates),
                     [](double value, double is_hole) { return is_hole != 0 ? kUnknown : value; });
  }
  const std::optional<Level> reach = plan.question.reach();
  const auto is_inside = [window](Span hole) { return hole.overlap(window) > 0; };
  if (!reach || std::ranges::none_of(holes, is_inside)) return;
  if (!as_paramedir) plan.holes = hole_function(run, objects, *reach, accumulates);
  std::string text = fmt::format("Some of this span was not recorded, and {}.",
                                 as_paramedir ? "its calls are missing from the table"
                                              : "the values that depend on it are unknown");
  if (const Span whole = longest_between(holes, window); whole.length() > 0) {
    text += fmt::format(" Nothing is missing from --window {:.9f}:{:.9f}.", seconds(whole.begin),
                        seconds(whole.end));
  }
  plan.warnings.push_back({text, true});
}

bool is_blind_in_holes(const Keying& axis) {
  return axis.function && axis.function->reach;
}

Tally tally_holes(const Plan& plan) {
  Question question = plan.question;
  for (Keying& axis : question.axes) {
    if (is_blind_in_holes(axis)) axis = {};
  }
  question.terms = {{Statistic::time}};
  question.counts_instants = false;
  // A condition such as rank == 0 is known even in a hole.
  const FunctionPtr condition = question.condition;
  question.condition = !condition || condition->reach ? plan.holes : both(plan.holes, condition);
  return tally(*plan.evaluator, question);
}

}  // namespace parallax::table
