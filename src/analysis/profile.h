// Sums a window of a run: by thread, by call site and by pair of ranks.
#pragma once

#include <array>

#include "analysis/window.h"

namespace parallax {

/// What a thread's totals tell of its time in parallel regions.
struct TeamTime {
  Nanos useful = 0;
  Nanos waiting = 0;  ///< at barriers and for tasks; on a master also in forks and joins
  Nanos locking = 0;
  Nanos scheduling = 0;
  std::uint64_t bodies = 0;
  std::uint64_t barriers = 0;
  std::uint64_t tasks = 0;
};

struct ThreadTime {
  std::array<Nanos, kActivityCount> by_activity{};
  Nanos unknown = 0;  ///< in holes of the timeline that no totals stand in for
  TeamTime team;

  Nanos& operator[](Activity activity) { return by_activity[static_cast<std::size_t>(activity)]; }
  Nanos operator[](Activity activity) const {
    return by_activity[static_cast<std::size_t>(activity)];
  }
};

/// One region, called from one site or from all. Time is without that of nested regions.
struct CallTotal {
  RegionId region = 0;
  SiteId site = kUnknownSite;
  std::uint64_t count = 0;  ///< failed polls included
  Nanos time = 0;
  std::uint64_t failed_polls = 0;
  Nanos polling = 0;
  std::uint64_t bytes = 0;
  Rank ranks = 0;  ///< how many ranks called it; the next three are among those
  Nanos least_time = 0;
  Nanos most_time = 0;
  Rank rank_with_most = 0;
  bool pooled = false;  ///< the tool summed some calls over ranks, so the last four are unknown

  bool count_known(const Run& run) const {
    return !pooled || (count != 0 && !run.unrecorded.call_counts);
  }
};

struct Volume {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  Volume& operator+=(const Volume& other) {
    count += other.count;
    bytes += other.bytes;
    return *this;
  }
};

/// Point-to-point messages, counted where they are sent.
struct Traffic {
  static constexpr Rank kMaxMatrixSide = 256;
  Volume total;
  Volume to_unknown_peers;
  std::array<Volume, 65> by_size{};  ///< by the bit width of the size
  /// Beyond kMaxMatrixSide ranks, each row and column stands for several neighbouring ranks.
  Rank ranks_per_cell = 1;
  Rank side = 0;
  std::vector<Volume> matrix;  ///< rows are senders

  const Volume& cell(Rank row, Rank column) const { return matrix[row * side + column]; }
};

struct Profile {
  std::vector<ThreadTime> threads;   ///< as Run::threads
  std::vector<CallTotal> functions;  ///< most time first
  std::vector<CallTotal> sites;      ///< most time first
  Traffic traffic;
};

/// A call counts if it touches the window; its time is clipped to it. An unfinished call adds its
/// time but is not counted. One pass, in parallel; memory does not grow with the run's length.
Profile make_profile(const Run& run, const Window& window);

/// The thread that starts the rank's OpenMP teams, or most of them: an index into Run::threads.
std::uint32_t team_starter(const Run& run, const Profile& profile, Rank rank);

}  // namespace parallax
