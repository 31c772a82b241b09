#include "recorder/annotations/annotations.h"
#include "recorder/core/process_facts.h"
#include "recorder/core/shield.h"

namespace parallax::recorder {

InstrumentedFunctions::Function* InstrumentedFunctions::find(std::uintptr_t address) {
  if (unloads_seen_ != unload_count.load(std::memory_order_relaxed)) return nullptr;
  const auto known = by_address_.find(address);
  return known == by_address_.end() ? nullptr : known->second;
}

InstrumentedFunctions::Function* InstrumentedFunctions::learn(ThreadLog& log,
                                                              std::uintptr_t address) {
  // The signal may have come while the thread was inside malloc.
  if (is_in_signal_handler()) return nullptr;
  Function* function = nullptr;
  shielded([&] {
    if (const std::uint64_t unloads = unload_count; unloads != unloads_seen_) {
      by_address_.clear();
      unloads_seen_ = unloads;
    }
    const RegionId region = log.process().definitions.function_region(address);
    const auto known = std::ranges::find(functions_, region, &Function::region);
    function = by_address_[address] =
        known != functions_.end() ? &*known : &functions_.emplace_back(Function{region});
  });
  return function;
}

void InstrumentedFunctions::enter(ThreadLog& log, std::uintptr_t address) {
  Function* function = find(address);
  if (function == nullptr) function = learn(log, address);
  const bool is_timed =
      function != nullptr && !function->is_throttled && visit_count_ < visits_.size();
  const Depth depth = is_timed ? log.enter(function->region, kUnknownSite) : kNotEntered;
  if (depth != kNotEntered) {
    visits_[visit_count_++] = {address, function, depth, log.latest()};
    untimed_[visit_count_] = 0;
    return;
  }
  if (function != nullptr) log.count_visit(function->region, function->tally);
  // Only a function's visits inside its own could be mistaken for the timed one.
  if (visit_count_ != 0 && visits_[visit_count_ - 1].address == address) ++untimed_[visit_count_];
}

void InstrumentedFunctions::leave(ThreadLog& log, std::uintptr_t address) {
  std::size_t count = visit_count_;
  if (count != 0 && visits_[count - 1].address != address) {
    // Either it was only counted, or a longjmp has skipped the exits of the visits above it.
    const Function* function = find(address);
    if (function == nullptr || function->is_throttled || count + 8 > visits_.size()) return;
    while (count != 0 && visits_[count - 1].address != address) --count;
  }
  if (count == 0) return;
  if (untimed_[count] != 0) {
    --untimed_[count];
    return;
  }
  const Visit visit = visits_[visit_count_ = count - 1];
  const std::span<const RegionId> open = log.open_regions();
  // The end of a named region may have closed it already.
  if (visit.depth >= open.size() || open[visit.depth] != visit.function->region) return;
  log.leave_to(visit.depth);
  judge(log, *visit.function, log.latest() - visit.begin);
}

/// Timing a visit costs about 50 ns, which would distort a function that takes a microsecond.
void InstrumentedFunctions::judge(ThreadLog& log, Function& function, Ticks time) {
  constexpr std::uint32_t kVisitsToJudge = 1000;
  constexpr Nanos kTiny = 2000;
  function.time += time;
  if (++function.timed_visits != kVisitsToJudge) return;
  const QuietArithmetic quiet;
  function.is_throttled = log.duration(function.time) < kTiny * kVisitsToJudge;
  function.timed_visits = 0;
  function.time = 0;
}

}  // namespace parallax::recorder
