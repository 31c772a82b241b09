// Gives equal ops one number. It runs on every recorded call, so it is inline and never allocates.
#pragma once

#include <array>
#include <cstring>
#include <span>

#include "format/op.h"

namespace parallax::format {

/// Indexes ops and parts that live in the caller's arrays, which may be a file mapping.
class OpDictionary {
 public:
  static constexpr std::uint32_t kMaxOps = 4096;

  OpDictionary() { clear(); }
  void clear() { slots_.fill(kEmpty); }

  /// The number of an earlier op equal to `ops[candidate]`, or else `candidate`, now indexed.
  std::uint32_t intern(const Op* ops, const Part* parts, std::uint32_t candidate) {
    const Op& op = ops[candidate];
    const std::span own(parts + op.first_part, op.part_count);
    for (std::size_t slot = hash(op, own) >> (64 - kSlotBits);; slot = (slot + 1) % slots_.size()) {
      const std::uint32_t known = slots_[slot];
      if (known == kEmpty) return slots_[slot] = static_cast<std::uint16_t>(candidate);
      const Op& other = ops[known];
      if (other.region == op.region && other.site == op.site && other.form == op.form &&
          other.part_count == op.part_count && same_parts(own, parts + other.first_part)) {
        return known;
      }
    }
  }

 private:
  static constexpr int kSlotBits = 13;
  static constexpr std::uint16_t kEmpty = 0xFFFF;
  static_assert((1U << kSlotBits) >= 2 * kMaxOps);

  // Field by field: wider loads would stall on the narrow stores that have just built the part.
  static std::uint64_t hash(const Op& op, std::span<const Part> parts) {
    constexpr std::uint64_t kOdd = 0x9E3779B97F4A7C15U;
    std::uint64_t bits = (std::uint64_t{op.region} << 24 ^ op.site) * kOdd;
    for (const Part& part : parts) {
      const std::uint64_t address = std::uint64_t{static_cast<std::uint32_t>(part.peer)} << 32 |
                                    static_cast<std::uint32_t>(part.tag);
      bits = (std::rotl(bits, 29) ^ address * 0xD6E8FEB86659FD93U ^ part.comm ^ part.bytes ^
              std::uint64_t{part.request} << 36) *
             kOdd;
    }
    return bits;
  }

  static bool same_parts(std::span<const Part> own, const Part* other) {
    for (const Part& part : own) {
      if (part != *other++) return false;
    }
    return true;
  }

  std::array<std::uint16_t, 1U << kSlotBits> slots_;
};

}  // namespace parallax::format
