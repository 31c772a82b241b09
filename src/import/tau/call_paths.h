// Turns the timers of one file into trees of call paths.
#pragma once

#include <unordered_map>

#include "import/tau/profile_file.h"
#include "store/run_writer.h"

namespace parallax::import::tau {

class PathBuilder {
 public:
  explicit PathBuilder(RunWriter& writer) : writer_(writer) {}

  /// The flat profile and, if TAU recorded call paths, their tree. `idle_at_top` is for a thread
  /// that waits for work when no other timer runs.
  ProfileChunk timers(const ProfileFile& file, bool idle_at_top);
  /// The sampled functions, below the timers and the callers in which they were found.
  ProfileChunk samples(const ProfileFile& file);

  /// The calls of `chunk` by caller. What ran inside MPI_Init or MPI_Finalize, however deeply,
  /// gets that function as its caller and comes first, so that it leaves the window with it.
  std::vector<Total> totals(const ProfileChunk& chunk, bool is_time) const;

 private:
  struct Function {
    format::RegionDefinition definition;
    RegionId region = 0;
    SiteId as_caller = kUnknownSite;
    bool is_milestone = false;
  };
  class Tree;

  const Function& function(std::string_view name, bool idle_at_top);
  /// For each row, the site that stands for the MPI_Init or MPI_Finalize above it, if any.
  std::vector<SiteId> milestones_above(const ProfileChunk& chunk) const;

  RunWriter& writer_;
  std::unordered_map<std::string, RegionId> by_name_[2];
  std::unordered_map<RegionId, Function> functions_;
};

}  // namespace parallax::import::tau
