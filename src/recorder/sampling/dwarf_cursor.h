// DWARF's encodings of numbers, read from memory that may be unmapped.
#pragma once

#include <dwarf.h>

#include "recorder/sampling/memory.h"

namespace parallax::recorder {

/// After a failure it gives zeros, and `failed` is set.
struct DwarfCursor {
  CheckedMemory& memory;
  std::uintptr_t at;
  bool failed = false;

  template <class Number>
  Number fixed() {
    Number number = 0;
    failed = failed || !memory.read(at, number);
    at += sizeof number;
    return number;
  }
  std::uint8_t byte() { return fixed<std::uint8_t>(); }
  template <class Number>
  std::uint64_t widened() {
    return static_cast<std::uint64_t>(fixed<Number>());
  }

  std::uint64_t varying(bool is_signed = false) {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t part = byte();
      number |= (part & 0x7F) << shift;
      if (part >= 0x80) continue;
      return is_signed && part >= 0x40 && shift < 57 ? number | ~0ULL << (shift + 7) : number;
    }
    failed = true;
    return 0;
  }
  std::int64_t signed_varying() { return static_cast<std::int64_t>(varying(true)); }

  std::uintptr_t pointer(std::uint8_t encoding) {
    const std::uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? at : 0;
    switch (encoding & 0x0F) {
      case DW_EH_PE_uleb128:
        return base + varying();
      case DW_EH_PE_sleb128:
        return base + varying(true);
      case DW_EH_PE_udata2:
        return base + widened<std::uint16_t>();
      case DW_EH_PE_sdata2:
        return base + widened<std::int16_t>();
      case DW_EH_PE_udata4:
        return base + widened<std::uint32_t>();
      case DW_EH_PE_sdata4:
        return base + widened<std::int32_t>();
      default:
        return base + fixed<std::uint64_t>();
    }
  }
};

}  // namespace parallax::recorder
