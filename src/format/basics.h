// The vocabulary that every layer shares.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

namespace parallax {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

using Nanos = std::int64_t;
using Rank = std::int32_t;
using RegionId = std::uint32_t;
using SiteId = std::uint32_t;
using RequestId = std::uint32_t;
/// The same number on every member of a communicator, window or file.
using CommKey = std::uint64_t;

constexpr Nanos kNever = std::numeric_limits<Nanos>::max();
/// About 70 years. Stored times stay within it, so that sums and differences cannot overflow.
constexpr Nanos kMaxTime = Nanos{1} << 61;
constexpr SiteId kUnknownSite = 0;
constexpr RequestId kNoRequest = 0;
constexpr CommKey kWorldComm = 1;

constexpr double seconds(Nanos time) {
  return static_cast<double>(time) / 1e9;
}

/// A stretch of time, both ends included.
struct Span {
  Nanos begin = 0;
  Nanos end = 0;

  constexpr Nanos length() const { return end - begin; }
  constexpr bool touches(Span other) const { return begin <= other.end && other.begin <= end; }
  constexpr bool contains(Span other) const { return begin <= other.begin && other.end <= end; }
  constexpr Nanos overlap(Span other) const {
    return std::max<Nanos>(0, std::min(end, other.end) - std::max(begin, other.begin));
  }
  bool operator==(const Span&) const = default;
};

/// A failure whose message is written for the user.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The user asked for something that makes no sense: exit status 2.
struct UsageError : Error {
  using Error::Error;
};

/// Stored bytes break the format.
struct DamagedData : Error {
  using Error::Error;
};

/// Folds `value` into `seed`. Communicator keys are made with it, so it is part of the format.
constexpr std::uint64_t mix(std::uint64_t seed, std::uint64_t value) {
  std::uint64_t bits = (std::rotl(seed, 23) ^ value) * 0x9E3779B97F4A7C15U + seed;
  bits = (bits ^ (bits >> 32)) * 0xD6E8FEB86659FD93U;
  return bits ^ (bits >> 32);
}

/// XXH3, 64 bits.
std::uint64_t checksum(std::string_view bytes);

}  // namespace parallax
