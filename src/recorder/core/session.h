// The recording of one process, from its first MPI_Init to its exit.
#pragma once

#include "recorder/core/thread_log.h"

namespace parallax::recorder {

/// Null until the thread's first recorded call, and in a forked child.
extern __thread ThreadLog* thread_log [[gnu::tls_model("initial-exec")]];

/// The calling thread's new log, or null if this process is not being recorded.
ThreadLog* attach_thread() noexcept;

/// Creates the process's file, once MPI has told it its rank. Returns the calling thread's log.
ThreadLog* start_session(Rank rank, Rank world_size, const std::string& library) noexcept;

/// These are called after the recorded MPI_Init, and around MPI_Finalize.
void note_init(ThreadLog& log) noexcept;
void note_finalize_begin(ThreadLog& log, Nanos begin) noexcept;
void note_finalize_end(ThreadLog& log) noexcept;

/// Saves the buffers that a kill would lose.
void save_threads() noexcept;

/// Tells `parallax record` why this process is not recorded. One such note is kept for a job.
void note_not_recorded(const std::string& reason) noexcept;

/// Reads the settings, the first time. Returns whether the process belongs to a recorded job.
bool prepare_process() noexcept;

}  // namespace parallax::recorder
