// What `parallax record` and the recorder must agree on while a job runs.
#pragma once

#include <optional>

#include "format/basics.h"

namespace parallax::format {

/// Open MPI sends to other hosts only the variables whose names start with OMPI_.
constexpr const char* kSettingsVariable = "OMPI_PARALLAX_RECORD";

struct Settings {
  std::string id;
  std::string folder;  ///< absolute
  std::uint64_t max_size = 0;
  Nanos start = 0;     ///< after MPI_Init
  Nanos duration = 0;  ///< 0 means "to the end"
  bool totals_only = false;
  std::uint32_t sample_rate = 0;  ///< for each second of a thread's processor time; 0 means none
  std::int32_t recorder_pid = 0;  ///< of `parallax record`, whose child is the command itself
  std::string counters;           ///< see events_text

  std::string text() const;
  static std::optional<Settings> from_environment();
};

/// The same number in every process that one launcher command started, on any host. Nothing
/// outside a launcher, or under one that does not name its jobs.
std::optional<std::uint64_t> launch_key();

/// This process's rank as its launcher announces it. Nothing outside a launcher.
std::optional<Rank> launch_rank();

/// How many processes the launcher says it has started, or 1.
Rank launch_size();

/// Whether a program's file name is that of mpirun or its like.
bool is_launcher_name(std::string_view name);

}  // namespace parallax::format
