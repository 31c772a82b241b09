// Links the start of a non-blocking operation to its end. Handles cannot do that alone: MPI may
// return one handle for many finished sends, or give it to another thread the moment it is free.
#pragma once

#include "recorder/core/thread_log.h"
#include "recorder/mpi/communicators.h"

namespace parallax::backend {

using recorder::ThreadLog;

/// What a back end keeps for each thread.
struct ThreadState {
  /// A heap. Taking the lowest makes a loop use the same ids in each turn.
  std::vector<RequestId> free_ids;
  std::vector<MPI_Request> handles;
  std::vector<MPI_Status> statuses;
  communicators::Hold communicator;
};

ThreadState& create_thread_state(ThreadLog& log);
inline ThreadState& state_of(ThreadLog& log) {
  return log.backend_state ? *static_cast<ThreadState*>(log.backend_state.get())
                           : create_thread_state(log);
}

/// Turns a posted receive into the message that `status` describes. `peers` is null for the world.
[[gnu::always_inline]] inline void deliver(Part& posted, const MPI_Status& status,
                                           const Peers* peers) {
  Part part{PartKind::receive, 0,          0,           posted.request,
            posted.peer,       posted.tag, posted.comm, bytes_in(status)};
  if (part.peer == kAny) {
    const Rank source = status.MPI_SOURCE;
    const bool valid = source >= 0 && (peers == nullptr || source < peers->size());
    part.peer = !valid ? kNoRank : peers == nullptr ? source : peers->world_rank(source);
  }
  if (part.tag == kAny) part.tag = status.MPI_TAG;
  format::store_part(posted, part);
}

namespace requests {

void start();

/// Gives request ids to the parts of the current call, and remembers them under `handle`.
void track(ThreadLog& log, MPI_Request handle, const Communicator* comm);
/// Takes the parts out of the current call, to add them to each MPI_Start of `handle`.
void define_persistent(ThreadLog& log, MPI_Request handle, const Communicator* comm);
void start_persistent(ThreadLog& log, MPI_Request handle);

/// Adds what the current call waits for, in case it never returns.
void await(ThreadLog& log, std::span<const MPI_Request> handles);
/// Adds the ending of the operation that had `handle` when the current call began.
void complete(ThreadLog& log, MPI_Request handle, const MPI_Status& status);
/// After MPI_Request_get_status, in case the request is then freed and not completed.
void note_status(MPI_Request handle, const MPI_Status& status);
void note_cancel(MPI_Request handle);
/// Before MPI_Request_free.
void release(ThreadLog& log, MPI_Request handle);

/// A matched probe posts a receive, which MPI_Mrecv or MPI_Imrecv later takes over.
void track_message(ThreadLog& log, MPI_Message handle, Part posted);
void complete_message(ThreadLog& log, MPI_Message handle, const MPI_Status& status);
void hand_over_message(ThreadLog& log, MPI_Message from, MPI_Request to);

}  // namespace requests
}  // namespace parallax::backend
