// The recording of one process. It starts with a program that has no MPI, or at the first of
// MPI_Init, a parallel region and an annotation, and it ends at exit.
#pragma once

#include "recorder/core/shield.h"
#include "recorder/core/thread_log.h"

namespace parallax::recorder {

/// Null until the thread is recorded, after it has ended, and in a forked child.
extern __thread ThreadLog* thread_log [[gnu::tls_model("initial-exec")]];

/// Reads the settings, the first time. Returns whether the process belongs to a recorded job.
bool prepare_process() noexcept;

/// Null unless the process is being recorded.
RecordedProcess* recorded_process() noexcept;

/// The calling thread's new log, or null if this process is not being recorded.
ThreadLog* attach_thread(format::Origin origin = format::Origin::posix) noexcept;

/// Like `attach_thread`, but first starts the recording if need be.
ThreadLog* start_without_mpi() noexcept;

/// Starts the recording if need be, once MPI has told the process its rank.
ThreadLog* start_as_rank(Rank rank, Rank world_size, const std::string& library) noexcept;

/// The calling thread's log if it can take a row now: outside MPI and the recorder.
inline ThreadLog* free_log() noexcept {
  ThreadLog* log = thread_log;
  return log != nullptr && log->is_free() && !is_shielded ? log : nullptr;
}

/// Like `free_log`, for events that are reason enough to record the process.
inline ThreadLog* started_log() noexcept {
  if (thread_log == nullptr) start_without_mpi();
  return free_log();
}

/// These are called after the recorded MPI_Init, and around MPI_Finalize.
void note_init(ThreadLog& log) noexcept;
void note_finalize_begin(ThreadLog& log, Nanos begin) noexcept;
void note_finalize_end(ThreadLog& log) noexcept;

/// The process has more to show than that it ran, and so is kept however brief it is.
void note_wanted() noexcept;

/// Writes down where the calling thread may run, if that has changed.
void note_affinity() noexcept;

/// Whether a new thread should get a row before it calls MPI or OpenMP.
bool has_room_for_thread() noexcept;

/// Saves the buffers that a kill would lose.
void save_threads() noexcept;

/// Tells `parallax record` why this process's MPI is not recorded. One such note is kept for a job.
void note_not_recorded(const std::string& reason) noexcept;

}  // namespace parallax::recorder
