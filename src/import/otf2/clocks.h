// A first look at every location: when it starts, and how its ticks become the run's time.
#pragma once

#include "import/otf2/definitions.h"

namespace parallax::import::otf2 {

/// Turns ticks into nanoseconds, without a division.
class Clock {
 public:
  Clock() = default;
  Clock(std::uint64_t ticks_per_second, std::uint64_t origin, Nanos start);

  /// Throws DamagedData if the result is out of range. Ticks before the origin count as it.
  Nanos operator()(std::uint64_t ticks) const {
    const Wide elapsed = ticks - std::min(ticks, origin_);
    const Wide time = elapsed * whole_ + ((elapsed * fraction_ + (Wide{1} << 63)) >> 64);
    if (time >= kMaxTime / 2) throw DamagedData("a time is out of range");
    return start_ + static_cast<Nanos>(time);
  }

 private:
  __extension__ using Wide = unsigned __int128;
  std::uint64_t origin_ = 0;
  std::uint64_t whole_ = 1;
  std::uint64_t fraction_ = 0;
  Nanos start_ = 0;
};

struct LocationStart {
  std::uint64_t events = 0;
  std::optional<Nanos> first;  ///< nothing if it has no event that Parallax uses
  Clock clock;
};

struct Look {
  std::uint64_t events = 0;
  std::optional<std::uint64_t> first;   ///< in ticks
  std::vector<std::uint64_t> meetings;  ///< the ends of collectives that all ranks leave together
};
/// By process, and then by location.
using Looks = std::vector<std::vector<Look>>;

/// Whether its locations have clock corrections and numberings of their own.
bool has_local_definitions(const Archive& archive, const Definitions& definitions);

/// Prepares the locations of `ranks` for reading.
Looks look_at_locations(Archive& archive, const Definitions& definitions,
                        const std::vector<Rank>& ranks, bool with_local_definitions);

/// From the looks at all processes, and laid out alike. The run's time starts with its first event.
std::vector<std::vector<LocationStart>> start_locations(const Archive& archive,
                                                        const Definitions& definitions,
                                                        const Looks& looks, RunWriter& writer);

}  // namespace parallax::import::otf2
