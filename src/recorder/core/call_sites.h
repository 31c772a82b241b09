// Finds the place in the user's code that made an MPI call. For C that is the return address. A
// Fortran call arrives through one to three functions of MPI's bindings: their frames are measured
// once with the unwinder, and from then on stepped over with two loads each.
#pragma once

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <atomic>

#include "recorder/core/definitions.h"

namespace parallax::recorder {

/// Where a function with a frame pointer keeps it: __builtin_frame_address(0).
struct FrameRecord {
  std::uintptr_t caller_frame;
  std::uintptr_t return_address;
};

/// Whether the function that had `frame` is still among the callers. True if that cannot be told.
bool is_on_stack(const FrameRecord* frame, std::uintptr_t return_address) noexcept;

/// Changes whenever a library may have been unloaded, since its addresses can then be reused.
extern std::atomic<std::uint64_t> unload_count;

/// One for each thread.
class CallSites {
 public:
  explicit CallSites(Definitions& definitions) : definitions_(definitions) {}

  /// `frame` is the wrapper's, and `stack` its caller's stack pointer. Also defines `region`.
  [[gnu::always_inline]] SiteId find(RegionId region, const FrameRecord* frame,
                                     std::uintptr_t stack) noexcept {
    Position at{frame->return_address, stack, frame->caller_frame};
    while (unloads_seen_ == unload_count.load(std::memory_order_relaxed)) {
      const std::uint64_t wanted = key(region, at.address);
      Recent& recent = recent_[Hash()(wanted) % recent_.size()];
      if (recent.key != wanted && !recall(wanted, recent)) [[unlikely]] {
        break;
      }
      if (recent.step.frame_size == 0) [[likely]] {
        return recent.step.site;
      }
      at = recent.step.caller_of(at);
    }
    return learn(region, frame->return_address);
  }

  /// For a call that comes straight from the program. Also defines `region`.
  [[gnu::always_inline]] SiteId find_direct(RegionId region, std::uintptr_t address) noexcept {
    const std::uint64_t wanted = key(region, address);
    Recent& recent = recent_[Hash()(wanted) % recent_.size()];
    if (unloads_seen_ == unload_count.load(std::memory_order_relaxed) &&
        (recent.key == wanted || recall(wanted, recent))) [[likely]] {
      return recent.step.site;
    }
    return learn(region, address);
  }

  /// A function's state at a call.
  struct Position {
    std::uintptr_t address;
    std::uintptr_t stack;
    std::uintptr_t frame;
  };

  /// A site, or (frame_size != 0) how to get from a binding's function to its caller.
  struct Step {
    static constexpr std::uint32_t kNotSaved = ~0U;
    SiteId site = kUnknownSite;
    /// Offsets from the frame pointer if the function keeps one, or else from the stack pointer.
    bool from_frame = false;
    std::uint32_t frame_size = 0;
    std::uint32_t address_slot = 0;
    std::uint32_t frame_slot = kNotSaved;

    Position caller_of(const Position& at) const {
      const std::uintptr_t base = from_frame ? at.frame : at.stack;
      return {word_at(base + address_slot), base + frame_size,
              frame_slot == kNotSaved ? at.frame : word_at(base + frame_slot)};
    }
  };

  static std::uintptr_t word_at(std::uintptr_t address) {
    return *reinterpret_cast<const std::uintptr_t*>(address);
  }

 private:
  struct Hash {
    std::size_t operator()(std::uint64_t key) const { return key * 0x9E3779B97F4A7C15U >> 40; }
  };
  static std::uint64_t key(RegionId region, std::uintptr_t address) {
    return address ^ std::uint64_t{region} << 52;
  }

  struct Recent {
    std::uint64_t key = 0;
    Step step;
  };

  bool recall(std::uint64_t wanted, Recent& recent) const noexcept;
  SiteId learn(RegionId region, std::uintptr_t address) noexcept;
  SiteId learn_binding(RegionId region, std::uintptr_t address);

  Definitions& definitions_;
  std::uint64_t unloads_seen_ = 0;
  tsl::robin_map<std::uint64_t, Step, Hash> steps_;
  /// These calls have a different site each time, so they are not among the steps.
  tsl::robin_set<std::uint64_t, Hash> from_python_;
  /// Entries of `steps_` where one load finds them.
  std::array<Recent, 256> recent_{};
};

}  // namespace parallax::recorder
