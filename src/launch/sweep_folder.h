// A sweep's folder: POINT/1, POINT/2, ... are the repeats, each with its output in POINT/N.log. A
// run gets its number only once it is whole, so what has a number never needs to be run again.
#pragma once

#include "launch/job.h"
#include "launch/sweep_plan.h"
#include "store/file.h"

namespace parallax::launch {

class SweepFolder {
 public:
  /// Takes the folder for this process alone. With `force`, an earlier sweep's runs are removed.
  SweepFolder(const Path& path, bool force);

  Path folder_of(const SweepPoint& point) const { return path_ / point.name; }
  Path log_of(const SweepPoint& point, std::uint32_t repeat) const;
  Path draft_of(const SweepPoint& point) const { return folder_of(point) / ".unfinished"; }

  /// Throws an Error if the run is there, but is of another command or of an older build.
  bool has(const SweepPoint& point, std::uint32_t repeat) const;
  /// Runs `parallax record` into the point's draft.
  Outcome record(const SweepPoint& point, std::uint32_t repeat) const;
  void keep(const SweepPoint& point, std::uint32_t repeat) const;

 private:
  Path path_;
  File marker_;
};

}  // namespace parallax::launch
