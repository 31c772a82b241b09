// The tables of an mpiP report, verbose or concise.
#pragma once

#include <map>

#include "format/records.h"
#include "store/file.h"
#include "store/progress.h"

namespace parallax::import::mpip {

struct Task {
  Nanos app = 0;  ///< from MPI_Init to MPI_Finalize
  Nanos mpi = 0;
};

struct Frame {
  format::SourceLocation location;  ///< the function as mpiP wrote it
  std::string address;              ///< in place of a file and line
};

struct RankRow {
  Rank rank = 0;
  std::uint64_t count = 0;
  std::uint64_t amount = 0;  ///< nanoseconds or bytes
};

/// A figure for all ranks together. The concise tables have no counts.
struct Overall {
  std::optional<std::uint64_t> count;
  Nanos time = 0;
};

struct CallSite {
  std::vector<RankRow> times, bytes;
  std::uint64_t listed_count = 0;  ///< in `times`
  Nanos listed_time = 0;
  std::optional<Overall> overall;
};

struct ReportFile {
  std::string command;
  std::vector<std::string> hosts;  ///< by rank
  std::vector<Task> tasks;         ///< by rank; empty in a concise report
  Rank ranks = 0;
  Nanos longest_app = 0;
  Task sum;
  std::map<std::uint64_t, std::vector<Frame>> stacks;  ///< by site number, innermost frame first
  /// By MPI function, without its prefix, and site number.
  std::map<std::pair<std::string, std::uint64_t>, CallSite> sites;
  bool complete = false;
  bool has_more = false;  ///< text follows the end of the report
};

/// Throws an Error that names the file and the line.
ReportFile read_report_file(const Path& path, Progress& progress);

}  // namespace parallax::import::mpip
