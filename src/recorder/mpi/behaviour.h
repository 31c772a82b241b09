// A behaviour says what to record of a kind of MPI function. `before` adds the parts that are known
// from the arguments alone, and asks MPI nothing, because the arguments may be invalid. `after`
// runs only if the call succeeded.
#pragma once

#include "recorder/mpi/arguments.h"
#include "recorder/mpi/requests.h"

namespace parallax::backend {

struct Call {
  ThreadLog& log;
  Communicator* comm = nullptr;  ///< never null in a behaviour with kNeedsComm
};

struct Plain {
  static constexpr bool kNeedsComm = false;

  /// Runs first. It may replace an argument, for example to get a status that the caller ignores.
  void prepare(Call& /*call*/, auto& /*args*/) {}
  void before(Call& /*call*/, auto& /*args*/) {}
  bool poll_failed(auto& /*args*/) const { return false; }
  void after(Call& /*call*/, auto& /*args*/) {}
  void failed(Call& call, auto& /*args*/, int /*error*/) { call.log.clear_parts(); }
};

/// Its parts name a communicator, window or file.
struct Addressed : Plain {
  static constexpr bool kNeedsComm = true;
};

/// Stands in for MPI_STATUS_IGNORE.
struct OwnStatus {
  MPI_Status status;

  template <class Args>
  void provide(Args& args) {
    if constexpr (has<Status, Args>) {
      if (get<Status>(args) == MPI_STATUS_IGNORE) get<Status>(args) = &status;
    }
  }
};

}  // namespace parallax::backend
