// Applies a frame's rules.
#include "recorder/sampling/dwarf_cursor.h"
#include "recorder/sampling/frame_rules.h"

namespace parallax::recorder {
namespace {

using Number = std::optional<std::uint64_t>;

Number combine(std::uint8_t operation, std::uint64_t left, std::uint64_t right) {
  switch (operation) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_shl:
      return left << (right & 63);
    case DW_OP_ge:
      return left >= right;
    default:
      return std::nullopt;
  }
}

/// The value of an operation that takes nothing off the stack.
Number operand(std::uint8_t operation, DwarfCursor& code, const Registers& registers) {
  if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) return operation - DW_OP_lit0;
  if (operation >= DW_OP_breg0 && operation < DW_OP_breg0 + kRegisterCount) {
    return registers.values[operation - DW_OP_breg0] + code.varying(true);
  }
  switch (operation) {
    case DW_OP_const1u:
      return code.byte();
    case DW_OP_const1s:
      return code.widened<std::int8_t>();
    case DW_OP_const2u:
      return code.widened<std::uint16_t>();
    case DW_OP_const2s:
      return code.widened<std::int16_t>();
    case DW_OP_const4u:
      return code.widened<std::uint32_t>();
    case DW_OP_const4s:
      return code.widened<std::int32_t>();
    case DW_OP_constu:
    case DW_OP_consts:
      return code.varying(operation == DW_OP_consts);
    default:
      return std::nullopt;
  }
}

/// It knows the operations of signal frames, PLTs and realigned stacks.
Number evaluate(DwarfCursor code, const Registers& registers, std::uint64_t frame) {
  std::array<std::uint64_t, 16> stack{frame};
  std::size_t top = 0;
  const std::uint64_t length = code.varying();
  for (const std::uintptr_t end = code.at + length; code.at < end && !code.failed;) {
    const std::uint8_t operation = code.byte();
    if (const Number pushed = operand(operation, code, registers)) {
      if (++top == stack.size()) return std::nullopt;
      stack[top] = *pushed;
    } else if (operation == DW_OP_deref) {
      if (!code.memory.read(stack[top], stack[top])) return std::nullopt;
    } else if (operation == DW_OP_plus_uconst) {
      stack[top] += code.varying();
    } else if (top == 0) {
      return std::nullopt;
    } else if (--top; operation != DW_OP_drop) {
      const Number result = combine(operation, stack[top], stack[top + 1]);
      if (!result) return std::nullopt;
      stack[top] = *result;
    }
  }
  return code.failed ? std::nullopt : Number(stack[top]);
}

}  // namespace

bool FrameRules::step(Registers& registers, CheckedMemory& memory) const {
  const Number frame = frame_register ? registers.values[*frame_register] + frame_offset
                                      : evaluate({memory, base + frame_offset}, registers, 0);
  if (!frame) return false;
  Registers caller = registers;
  caller.values[kStackRegister] = *frame;
  for (std::size_t index = 0; index < kRegisterCount; ++index) {
    const Kind kind = kinds[index];
    if (kind == Kind::unchanged || kind == Kind::undefined) continue;
    Number value = *frame + values[index];
    if (kind == Kind::in_register) value = registers.values[values[index]];
    if (kind >= Kind::at_expression) {
      value = evaluate({memory, base + values[index]}, registers, *frame);
    }
    const bool is_place = kind == Kind::at_offset || kind == Kind::at_expression;
    if (value && (!is_place || memory.read(*value, *value))) {
      caller.values[index] = *value;
    } else if (index == return_register) {
      return false;
    }
  }
  caller.address = caller.values[return_register];
#if defined(__aarch64__)
  caller.address &= (std::uintptr_t{1} << 48) - 1;  // without its authentication code
#endif
  caller.was_interrupted = is_signal_frame;
  // Only a signal leads to another stack, and only a leaf function can do without a frame.
  if (!is_signal_frame && caller.stack() < registers.stack() + !registers.was_interrupted) {
    return false;
  }
  registers = caller;
  return true;
}

}  // namespace parallax::recorder
