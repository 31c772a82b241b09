#include "analysis/resources.h"

#include <mutex>

#include "analysis/diagnosis/results.h"
#include "analysis/samples/sampled_functions.h"
#include "store/parallel.h"

namespace parallax {
namespace {

void add_kernel_accounts(const Run& run, Span window, Resources& resources) {
  if (!has_counters(run, CounterSource::kernel)) return;
  resources.kernel.resize(run.threads.size());
  CounterAmounts all;
  std::mutex mutex;
  parallel_for(run.threads.size(), [&](std::size_t index) {
    ChunkReader reader(run);
    const CounterAmounts own =
        CounterLine(run, run.threads[index], reader, CounterSource::kernel).during(window);
    // They are read to the thread's end, but a count that has not moved need not be written.
    resources.kernel[index] = CounterTotals::of(own, 0);
    const std::lock_guard lock(mutex);
    all += own;
  });
  resources.kernel_sum = CounterTotals::of(all, 0);
}

void add_memory(const Run& run, Span window, Resources& resources) {
  const auto type =
      std::ranges::find(run.event_types, format::Meaning::resident_memory, &EventType::meaning);
  if (type == run.event_types.end()) return;
  resources.memory.resize(run.processes.size());
  parallel_for(run.processes.size(), [&](std::size_t rank) {
    ChunkReader reader(run);
    std::vector<ValueRow> rows;
    for (const Thread& thread : run.threads_of(static_cast<Rank>(rank))) {
      for (const ChunkRef& ref : thread.values) {
        if (!ref.span.touches(window)) continue;
        reader.read(thread, ref, rows);
        for (const ValueRow& row : rows) {
          if (row.type != type->id || !window.touches({row.time, row.time})) continue;
          const auto slice = static_cast<std::size_t>(
              Resources::kSlices * ratio(row.time - window.begin, window.length()));
          auto& most = resources.memory[rank][std::min(slice, Resources::kSlices - 1)];
          most = std::max(most.value_or(0), row.value);
        }
      }
    }
  });
}

std::vector<HotFunction> hot_functions(const Run& run, Span window) {
  constexpr std::size_t kKept = 10;
  const std::vector<SampledFunction> functions = sample_functions(run, window, false);
  Nanos whole = 0;
  for (const SampledFunction& function : functions) whole += function.self.time;
  std::vector<HotFunction> hot;
  for (const SampledFunction& function : functions) {
    const SampleCost& self = function.self;
    if (hot.size() == kKept || self.time == 0) break;
    hot.push_back({function.name, function.hottest_line, self.time, ratio(self.time, whole),
                   CounterTotals::of(self.counters, self.time)});
  }
  return hot;
}

}  // namespace

Resources find_resources(const Run& run, Span window) {
  Resources resources{.hot_functions = hot_functions(run, window)};
  add_kernel_accounts(run, window, resources);
  add_memory(run, window, resources);
  return resources;
}

}  // namespace parallax
