// What the name and the groups of a TAU timer say.
#pragma once

#include "format/mpi_functions.h"
#include "format/records.h"
#include "import/tau/profile_file.h"

namespace parallax::import::tau {

constexpr std::string_view kArrow = " => ";

enum class TimerKind {
  function,
  call_path,
  sample,          ///< alone, or at the end of its path
  sample_summary,  ///< [CONTEXT], [UNWIND] and [SUMMARY]: sums of the samples
  split,           ///< a part of another timer, by call site or by the value of a parameter
};

TimerKind kind_of(const Timer& timer);

/// The names in a call path, outermost first.
std::vector<std::string_view> split_path(std::string_view path);

/// One name of a path, as a region: "MPI_Send()  " is MPI_Send, and
/// "void f(int) C [{a.c} {5,1}-{9,1}]" is "void f(int)" at a.c:5. Tags such as [SAMPLE] go.
format::RegionDefinition region_of(std::string_view name);

MpiRole role_of(const format::RegionDefinition& region);

/// Whether TAU stopped measuring the timer because it was called too often.
bool is_throttled(const Timer& timer);

/// The timer that TAU puts around everything a thread does.
bool is_top_level(const format::RegionDefinition& region);

/// Whether `region` is time at an OpenMP barrier.
bool is_barrier(const format::RegionDefinition& region);

}  // namespace parallax::import::tau
