#include "store/parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <optional>

namespace parallax {

using Control = tbb::global_control;

void limit_workers(std::size_t count) {
  static std::optional<Control> limit;
  limit.emplace(Control::max_allowed_parallelism, count);
}

std::size_t worker_count() {
  return std::min<std::size_t>(Control::active_value(Control::max_allowed_parallelism),
                               tbb::this_task_arena::max_concurrency());
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) return task(0);
  // In TBB's usual context, an exception in an outer loop would cut this one short without a word.
  tbb::task_group_context own(tbb::task_group_context::isolated);
  // Isolation keeps a waiting thread from starting an outer task, which bounds memory.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, task, own); });
}

}  // namespace parallax
