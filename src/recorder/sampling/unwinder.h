// Finds the call stack of interrupted code. Safe in a signal handler, whatever the registers hold.
#pragma once

#include <ucontext.h>

#include <span>

#include "recorder/sampling/code_map.h"
#include "recorder/sampling/frame_rules.h"

namespace parallax::recorder {

Registers registers_of(const ucontext_t& context);

/// One for each thread.
class Unwinder {
 public:
  using Frame = format::SampleBuffer::Frame;
  static constexpr std::size_t kMaxDepth = 256;

  explicit Unwinder(format::SampleBuffer& buffer) : code_(buffer) {}

  /// The innermost frame comes first. A stack whose start was not reached ends in an unknown frame.
  std::span<const Frame> unwind(const Registers& registers);
  /// Call it after a library was unloaded.
  void forget();

 private:
  struct Place {
    std::uintptr_t address = 0;
    Frame frame{};
    std::optional<FrameRules> rules;
  };
  enum class End { start, lost, too_deep };

  const Place* place_at(std::uintptr_t address, CheckedMemory& memory);
  End follow(Registers registers, CheckedMemory& memory);
  bool could_have_called(std::uintptr_t return_address, const Place& leaf, CheckedMemory& memory);
  bool search_stack(const Registers& innermost, CheckedMemory& memory);

  CodeMap code_;
  std::array<Place, 256> places_;
  std::array<Frame, kMaxDepth + 1> stack_;
  std::size_t depth_ = 0;
};

}  // namespace parallax::recorder
