// A first reading of a TAU profile: which threads belong to the run, and where each lies in time.
#pragma once

#include "import/tau/folder.h"
#include "import/tau/profile_file.h"
#include "store/progress.h"

namespace parallax::import::tau {

struct SurveyedThread {
  ThreadFile file;
  Rank rank = 0;
  bool is_master = false;
  bool is_time = false;
  Metadata metadata;
  Nanos duration = 0;
  Nanos outside_mpi = 0;
  std::optional<Nanos> init, finalize;  ///< with all that ran inside them
  /// As much of its other MPI time may have been inside those two; only call paths would tell.
  Nanos maybe_in_milestones = 0;
  bool calls_mpi = false;
  bool mpi_throttled = false;
  bool has_barriers = false;
  bool lacks_timers = false;

  Nanos begin = 0;
  std::optional<Nanos> init_end;

  Nanos end() const { return begin + duration; }
};

struct Survey {
  std::vector<SurveyedThread> threads;  ///< by rank
  Rank ranks = 0;
  std::vector<std::string> stale;     ///< files that an earlier run left behind
  std::vector<std::string> unranked;  ///< files of processes that never learned their rank
  bool has_window = false;            ///< the span from MPI_Init to MPI_Finalize can be set apart
  std::string why_no_useful_time;     ///< a clause, or empty
};

/// Shows its progress from 0 to `share`.
Survey survey(const Path& folder, Progress& progress, double share);

}  // namespace parallax::import::tau
