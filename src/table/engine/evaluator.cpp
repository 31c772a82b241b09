#include "table/engine/evaluator.h"

#include <fmt/core.h>

#include "store/parallel.h"
#include "table/engine/read_ahead.h"
#include "table/engine/slices.h"

namespace parallax::table {

void check_rereading(std::size_t steps, std::size_t readers) {
  constexpr std::size_t kMostBillions = 100;
  const std::size_t billions = steps * readers / 1'000'000'000;
  if (billions < kMostBillions) return;
  throw UsageError(fmt::format(
      "each thread would have to follow every step of a large group: {} billion steps, where the "
      "limit is {} billion. Choose a shorter --window, or give the group's number an axis with "
      "bins, or a condition of its own",
      billions, kMostBillions));
}

Evaluator::Evaluator(const Run& run, Objects objects, Nanos end, Path scratch_folder)
    : run_(run),
      objects_(std::move(objects)),
      end_(end),
      scratch_folder_(std::move(scratch_folder)) {}

bool Evaluator::has_large_groups(const Function& fold) const {
  // Each open source holds a few chunks, and one group alone would keep to one worker.
  constexpr std::size_t kMostOpen = 8;
  constexpr std::size_t kMostAlone = 2;
  const std::uint32_t groups = objects_.count(fold.level);
  for (std::uint32_t group = 0; group < groups; ++group) {
    const std::size_t members = objects_.members(fold.level, group, fold.inputs[0]->level).size();
    if (members > (groups == 1 ? kMostAlone : kMostOpen)) return true;
  }
  return false;
}

void Evaluator::prepare(const FunctionPtr& function, Level level, Span span) {
  const std::size_t count = objects_.count(function->level);
  const bool is_reread = function->size > 1 && count < objects_.count(level);
  if (!stored_.contains(function)) {
    const bool stores_input = function->folds && has_large_groups(*function);
    const Span read = is_reread || stores_input
                          ? Span{0, end_}
                          : Span{function->remembers ? 0 : span.begin, span.end};
    for (const FunctionPtr& input : function->inputs) {
      prepare(input, function->folds ? input->level : function->level, read);
      if (stores_input) store(input);
    }
  }
  if (!is_reread) return;
  store(function);
  check_rereading(stored_[function]->steps_within(span), objects_.count(level) / count);
}

void Evaluator::store(const FunctionPtr& function) {
  if (stored_.contains(function)) return;
  const std::uint32_t count = objects_.count(function->level);
  const auto stored = std::make_shared<StepFile>(scratch_folder_, count, end_);
  parallel_for(count, [&](std::size_t object) {
    Workspace workspace;
    const std::uint32_t thread = objects_.first_thread(function->level, object);
    stored->add(object, *open(function, thread, workspace));
  });
  stored->finish();
  stored_[function] = stored;
}

CursorPtr Evaluator::open(const FunctionPtr& function, std::uint32_t thread, Workspace& workspace,
                          Nanos from) const {
  const std::uint32_t object = objects_.of(function->level, thread);
  if (const auto stored = stored_.find(function); stored != stored_.end()) {
    return stored->second->open(object, from);
  }
  // With one object there is nothing else for the other workers to do.
  const bool is_alone = objects_.count(function->level) == 1 && worker_count() > 1;
  if (const auto stored = function->folds ? stored_.find(function->inputs[0]) : stored_.end();
      stored != stored_.end()) {
    const auto members = objects_.members(function->level, object, stored->first->level);
    if (!members.empty()) {
      return function->open_sliced(std::make_unique<Slices>(*stored->second, members, is_alone),
                                   end_);
    }
  }
  if (function->remembers) from = 0;
  std::vector<CursorPtr> inputs;
  for (const FunctionPtr& input : function->inputs) {
    if (!function->folds) {
      inputs.push_back(open(input, thread, workspace, from));
      continue;
    }
    const bool shares_work = is_alone && input->level == Level::thread;
    for (const std::uint32_t member : objects_.members(function->level, object, input->level)) {
      const auto open_member = [&](Workspace& own) {
        return open(input, objects_.first_thread(input->level, member), own, from);
      };
      inputs.push_back(shares_work ? read_ahead(open_member, end_) : open_member(workspace));
    }
  }
  const std::uint32_t first = objects_.first_thread(function->level, object);
  return function->open({run_, workspace, first, from, end_}, std::move(inputs));
}

}  // namespace parallax::table
