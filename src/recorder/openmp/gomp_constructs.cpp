#include "recorder/openmp/gomp_constructs.h"

#include <dlfcn.h>

#include "recorder/core/forwarding.h"

namespace parallax::recorder {
namespace {

// The runtime copies a task's data and lays it out itself, so the data cannot carry the task's
// function to a wrapper. Instead each function gets a small wrapper of its own.
constexpr std::size_t kMostTaskFunctions = 1024;
std::array<std::atomic<Word>, kMostTaskFunctions> task_functions;

[[gnu::noinline]] void run_task(void* data, std::size_t index) {
  const Word function = task_functions[index].load(std::memory_order_relaxed);
  ThreadLog* log = free_log();
  const Depth depth =
      log == nullptr ? kNotEntered : log->enter(kTask, log->site_at(kTask, function + 1));
  reinterpret_cast<void (*)(void*)>(function)(data);
  leave_to(depth);
}

template <std::size_t kIndex>
void task_wrapper(void* data) {
  run_task(data, kIndex);
}

constexpr auto kTaskWrappers = []<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
  return std::array<void (*)(void*), kMostTaskFunctions>{&task_wrapper<kIndex>...};
}
(std::make_index_sequence<kMostTaskFunctions>());

Word wrap_task(Word function, SiteId /*site*/) {
  const std::size_t first = mix(0, function);
  for (std::size_t step = 0; step < kMostTaskFunctions; ++step) {
    const std::size_t index = (first + step) % kMostTaskFunctions;
    Word known = task_functions[index].load(std::memory_order_relaxed);
    if (known == 0 && task_functions[index].compare_exchange_strong(known, function)) {
      known = function;
    }
    if (known == function) return reinterpret_cast<Word>(kTaskWrappers[index]);
  }
  return function;
}

}  // namespace

void hook_gomp_constructs(void* runtime) {
  Redirections redirections;
  const auto wrap = [&](const Forwarding& forwarding, std::initializer_list<std::string> names) {
    for (const std::string& name : names) {
      add_wrapper(redirections, ::dlsym(runtime, name.c_str()), forwarding);
    }
  };
  wrap({kBarrier}, {"GOMP_barrier", "GOMP_barrier_cancel", "GOMP_loop_end", "GOMP_loop_end_cancel",
                    "GOMP_sections_end", "GOMP_sections_end_cancel", "GOMP_single_copy_end"});
  // All threads but the one that runs the single wait in it.
  wrap({.region = kBarrier, .if_zero = kSchedule}, {"GOMP_single_copy_start"});
  wrap({kSchedule},
       {"GOMP_single_start", "GOMP_sections_start", "GOMP_sections2_start", "GOMP_sections_next"});
  for (const char* loop : {"GOMP_loop_", "GOMP_loop_ull_"}) {
    for (const char* order :
         {"", "ordered_", "doacross_", "nonmonotonic_", "maybe_nonmonotonic_"}) {
      for (const char* schedule : {"", "static_", "dynamic_", "guided_", "runtime_"}) {
        const std::string name = std::string(loop) + order + schedule;
        wrap({kSchedule}, {name + "start"});
        // The next chunk of an ordered loop waits for its turn.
        wrap({order == std::string_view("ordered_") ? kOrdered : kSchedule}, {name + "next"});
      }
    }
  }
  wrap({kSpawn, wrap_task}, {"GOMP_task", "GOMP_taskloop", "GOMP_taskloop_ull"});
  wrap({kTaskwait}, {"GOMP_taskwait", "GOMP_taskwait_depend", "GOMP_taskgroup_end"});
  wrap({kCritical}, {"GOMP_critical_start", "GOMP_critical_name_start"});
  wrap({kAtomic}, {"GOMP_atomic_start"});
  wrap({kOrdered}, {"GOMP_ordered_start"});
  wrap({kLock}, {"omp_set_lock", "omp_set_lock_", "omp_set_nest_lock", "omp_set_nest_lock_"});
  wrap({kRelease},
       {"GOMP_critical_end", "GOMP_critical_name_end", "GOMP_atomic_end", "GOMP_ordered_end",
        "omp_unset_lock", "omp_unset_lock_", "omp_unset_nest_lock", "omp_unset_nest_lock_"});
  redirect(redirections);
}

}  // namespace parallax::recorder
