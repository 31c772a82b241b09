// The regions that every recording can have. An MPI function's region is its MpiFunction; these
// follow, and after them come the functions and names that a program brings.
#pragma once

#include <array>

#include "format/mpi_functions.h"

namespace parallax::recorder {

enum FixedRegion : RegionId {
  kWritingRegion = kMpiFunctionCount,
  kParallel,
  kBody,
  kBarrier,
  kSchedule,
  kTask,
  kSpawn,
  kTaskwait,
  kCritical,
  kLock,
  kOrdered,
  kAtomic,
  kRelease,
  kIdle,
  kThreadWait,
  kOtherNames,  ///< stands for the program's own regions, once there are too many
  kFirstOwnRegion,
};

struct RegionKind {
  const char* name;
  Activity activity;
  Construct construct;
};

constexpr std::array<RegionKind, kFirstOwnRegion - kWritingRegion> kFixedRegions{{
    {"Parallax writing the run", Activity::recorder, Construct::none},
    {"OpenMP fork and join", Activity::openmp, Construct::parallel},
    {"OpenMP parallel region", Activity::compute, Construct::body},
    {"OpenMP barrier", Activity::openmp, Construct::barrier},
    {"OpenMP scheduling", Activity::openmp, Construct::schedule},
    {"OpenMP task", Activity::compute, Construct::task},
    {"OpenMP task creation", Activity::openmp, Construct::spawn},
    {"OpenMP taskwait", Activity::openmp, Construct::taskwait},
    {"OpenMP critical", Activity::openmp, Construct::acquire},
    {"OpenMP lock", Activity::openmp, Construct::acquire},
    {"OpenMP ordered", Activity::openmp, Construct::acquire},
    {"OpenMP atomic", Activity::openmp, Construct::acquire},
    {"OpenMP release", Activity::openmp, Construct::release},
    {"Idle", Activity::idle, Construct::asleep},
    {"Waiting for a thread", Activity::idle, Construct::asleep},
    {"(further functions and regions)", Activity::compute, Construct::named},
}};

constexpr Activity activity_of(RegionId region) {
  if (region < kWritingRegion) return Activity::mpi;
  return region < kFirstOwnRegion ? kFixedRegions[region - kWritingRegion].activity
                                  : Activity::compute;
}

}  // namespace parallax::recorder
