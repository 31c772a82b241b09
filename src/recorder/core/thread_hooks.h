// Gives the threads that a program starts a row each, and records when they wait for each other.
#pragma once

namespace parallax::recorder {

void hook_threads();

/// Starts a detached thread of the recorder's own.
void start_unrecorded_thread(void* (*routine)(void*));

/// An OpenMP runtime tells the recorder of its constructs.
void note_openmp_is_recorded();

}  // namespace parallax::recorder
