#include "recorder/sampling/unwinder.h"

namespace parallax::recorder {
namespace {

constexpr std::uintptr_t kIndirectCall = 0;

/// What the instruction before `address` calls. Nothing if it is no call.
std::optional<std::uintptr_t> callee_before(std::uintptr_t address, CheckedMemory& memory) {
  std::int32_t word = 0;
  if (!memory.read(address - sizeof word, word)) return std::nullopt;
#if defined(__x86_64__)
  using Bytes = std::array<std::uint8_t, 7>;
  Bytes code;
  if (!memory.read(address - code.size(), code)) return std::nullopt;
  if (code[2] != 0xE8) {
    const auto is_call = [&](std::size_t length) {
      return code[7 - length] == 0xFF && (code[8 - length] & 0x38) == 0x10;
    };
    const bool calls = std::ranges::any_of(std::array{2U, 3U, 4U, 6U, 7U}, is_call);
    return calls ? std::optional(kIndirectCall) : std::nullopt;
  }
  std::uintptr_t callee = address + word;
  // An entry of the PLT jumps through the GOT, perhaps after endbr64 and a prefix.
  if (!memory.read(callee, code)) return std::nullopt;
  for (const std::size_t at : {0U, 4U, 5U}) {
    if (code[at] == 0xFF && code[at + 1] == 0x25 && memory.read(callee + at + 2, word) &&
        memory.read(callee + at + 6 + word, callee)) {
      break;
    }
  }
  return callee;
#else
  const auto code = static_cast<std::uint32_t>(word);
  if (code >> 16 == 0xD63F) return kIndirectCall;
  if (code >> 26 != 0x25) return std::nullopt;
  return address - sizeof word + (static_cast<std::int32_t>(code << 6) >> 4);
#endif
}

}  // namespace

Registers registers_of(const ucontext_t& context) {
  Registers registers;
#if defined(__x86_64__)
  constexpr std::array kOrder = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (std::size_t index = 0; index < kRegisterCount; ++index) {
    registers.values[index] = static_cast<std::uintptr_t>(context.uc_mcontext.gregs[kOrder[index]]);
  }
  registers.address = registers.values.back();
#else
  std::ranges::copy(context.uc_mcontext.regs, registers.values.begin());
  registers.values[kStackRegister] = context.uc_mcontext.sp;
  registers.address = context.uc_mcontext.pc;
#endif
  return registers;
}

void Unwinder::forget() {
  code_.forget();
  for (Place& place : places_) place.address = 0;
}

const Unwinder::Place* Unwinder::place_at(std::uintptr_t address, CheckedMemory& memory) {
  Place& place = places_[(address * 0x9E3779B97F4A7C15U >> 40) % places_.size()];
  if (place.address == address && address != 0) return &place;
  const CodeMap::Code* code = code_.find(address, memory);
  if (code == nullptr) return nullptr;
  place = {address, code->module == 0 ? Frame{} : Frame{address + 1 - code->bias, code->module},
           FrameRules::find(code->frame_index, address, memory)};
  return &place;
}

Unwinder::End Unwinder::follow(Registers registers, CheckedMemory& memory) {
  while (depth_ < kMaxDepth) {
    const Place* place = place_at(registers.inside(), memory);
    if (place == nullptr) return End::lost;
    stack_[depth_++] = place->frame;
    if (!place->rules) return End::lost;
    if (place->rules->ends_the_stack()) return End::start;
    if (!place->rules->step(registers, memory)) return End::lost;
  }
  return End::too_deep;
}

bool Unwinder::could_have_called(std::uintptr_t return_address, const Place& leaf,
                                 CheckedMemory& memory) {
  constexpr std::uintptr_t kLongestFunction = 256 << 10;
  const CodeMap::Code* code = code_.find_known(return_address);
  const auto callee = code == nullptr ? std::nullopt : callee_before(return_address, memory);
  if (!callee) return false;
  if (*callee == kIndirectCall) return leaf.frame.module == 0 || leaf.frame.module == code->module;
  const Place* start =
      leaf.address - *callee < kLongestFunction ? place_at(*callee, memory) : nullptr;
  const auto function = [](const Place& place) { return place.rules ? place.rules->base : 0; };
  return start != nullptr && function(*start) == function(leaf);
}

/// Kernels written in assembly, as in OpenBLAS, have no rules or wrong ones. Their caller is the
/// first return address on the stack that fits, and from which the rules lead to the stack's start.
bool Unwinder::search_stack(const Registers& innermost, CheckedMemory& memory) {
  constexpr std::uintptr_t kReach = 64 << 10;
  const Place* found = place_at(innermost.address, memory);
  if (found == nullptr) return false;
  const Place leaf = *found;
  int attempts = 8;
  Registers caller = innermost;
  caller.was_interrupted = false;
  for (std::uintptr_t slot = innermost.stack();
       slot - innermost.stack() < kReach && attempts != 0 && memory.read(slot, caller.address);
       slot += sizeof slot) {
    if (!could_have_called(caller.address, leaf, memory)) continue;
    --attempts;
    caller.values[kStackRegister] = slot + sizeof slot;
    depth_ = 1;
    if (follow(caller, memory) == End::start) return true;
  }
  return false;
}

std::span<const Unwinder::Frame> Unwinder::unwind(const Registers& registers) {
  CheckedMemory memory;
  depth_ = 0;
  const End end = follow(registers, memory);
  if (end == End::lost && depth_ == 1) {
    if (search_stack(registers, memory)) return {stack_.data(), depth_};
    depth_ = 1;
  }
  if (end != End::start) stack_[depth_++] = {};
  return {stack_.data(), depth_};
}

}  // namespace parallax::recorder
