#include "recorder/core/call_sites.h"

#include <unwind.h>

#include "recorder/core/python_sites.h"
#include "recorder/core/shield.h"

namespace parallax::recorder {
namespace {

using Position = CallSites::Position;
using Step = CallSites::Step;

#if defined(__x86_64__)
constexpr int kFramePointerRegister = 6;
#else
constexpr int kFramePointerRegister = 29;
#endif

/// The frames from the one that returns to `first` outwards.
struct Backtrace {
  std::uintptr_t first;
  std::size_t size = 0;
  std::array<Position, 8> frames{};
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* result) {
  auto& trace = *static_cast<Backtrace*>(result);
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (trace.size == 0 && address != trace.first) return _URC_NO_REASON;
  trace.frames[trace.size++] = {address, _Unwind_GetCFA(context),
                                _Unwind_GetGR(context, kFramePointerRegister)};
  return trace.size == trace.frames.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/// Registers are saved at the top of a frame on x86-64, above any stale copy of their values.
std::uint32_t highest_slot_holding(std::uintptr_t value, std::uintptr_t base, std::uintptr_t top) {
  for (std::uintptr_t slot = top - sizeof slot; slot >= base; slot -= sizeof slot) {
    if (CallSites::word_at(slot) == value) return static_cast<std::uint32_t>(slot - base);
  }
  return Step::kNotSaved;
}

std::optional<Step> measure_frame(const Position& own, const Position& caller) {
  if (caller.stack <= own.stack) return std::nullopt;
  // A function with arrays of varying length has no fixed size, but it has a frame pointer.
  if (own.frame >= own.stack && own.frame + sizeof(FrameRecord) <= caller.stack) {
    const auto* record = reinterpret_cast<const FrameRecord*>(own.frame);
    if (record->return_address == caller.address && record->caller_frame == caller.frame) {
      return Step{kUnknownSite, true, static_cast<std::uint32_t>(caller.stack - own.frame),
                  offsetof(FrameRecord, return_address), offsetof(FrameRecord, caller_frame)};
    }
  }
  Step step{.frame_size = static_cast<std::uint32_t>(caller.stack - own.stack),
            .address_slot = highest_slot_holding(caller.address, own.stack, caller.stack),
            .frame_slot = Step::kNotSaved};
  if (own.frame != caller.frame) {
    step.frame_slot = highest_slot_holding(caller.frame, own.stack, caller.stack);
  }
  return step.address_slot == Step::kNotSaved ? std::nullopt : std::optional(step);
}

}  // namespace

std::atomic<std::uint64_t> unload_count;

bool is_on_stack(const FrameRecord* frame, std::uintptr_t return_address) noexcept {
  if (frame->return_address != return_address) return false;
  std::pair search(frame, true);
  const auto visit = [](_Unwind_Context* context, void* data) {
    auto& [wanted, found] = *static_cast<decltype(search)*>(data);
    if (_Unwind_GetCFA(context) <= reinterpret_cast<std::uintptr_t>(wanted)) return _URC_NO_REASON;
    found = _Unwind_GetIP(context) == wanted->return_address;
    return _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(visit, &search);
  return search.second;
}

bool CallSites::recall(std::uint64_t wanted, Recent& recent) const noexcept {
  const auto known = steps_.find(wanted);
  if (known != steps_.end()) recent = {wanted, known->second};
  return known != steps_.end();
}

SiteId CallSites::learn(RegionId region, std::uintptr_t address) noexcept {
  if (from_python_.count(key(region, address)) != 0) return python_site();
  SiteId site = kUnknownSite;
  shielded([&] {
    if (const std::uint64_t unloads = unload_count; unloads != unloads_seen_) {
      steps_.clear();
      recent_.fill({});
      unloads_seen_ = unloads;
    }
    definitions_.define_region(region);
    if (region < kWritingRegion && is_in_mpi4py(address)) {
      from_python_.insert(key(region, address));
      site = python_site();
      if (site != kUnknownSite) return;
    }
    std::optional<SiteId> direct = definitions_.site_at(address);
    // Outside MPI only a tail call to a wrapper comes from the recorder, and its site is lost.
    if (region >= kWritingRegion) direct = direct.value_or(kUnknownSite);
    if (direct && from_python_.count(key(region, address)) == 0)
      steps_[key(region, address)] = {*direct};
    site = direct ? *direct : learn_binding(region, address);
  });
  return site;
}

SiteId CallSites::learn_binding(RegionId region, std::uintptr_t address) {
  Backtrace trace{address};
  _Unwind_Backtrace(add_frame, &trace);
  for (std::size_t outer = 1; outer < trace.size; ++outer) {
    const Position& own = trace.frames[outer - 1];
    const Position& caller = trace.frames[outer];
    if (is_in_mpi4py(caller.address)) return python_site();
    if (const std::optional<Step> step = measure_frame(own, caller)) {
      steps_[key(region, own.address)] = *step;
    }
    if (const std::optional<SiteId> site = definitions_.site_at(caller.address)) {
      steps_[key(region, caller.address)] = {*site};
      return *site;
    }
  }
  steps_[key(region, address)] = {kUnknownSite};
  return kUnknownSite;
}

}  // namespace parallax::recorder
