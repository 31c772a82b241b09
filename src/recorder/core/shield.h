// Keeps the recorder's slow paths from showing in the program.
#pragma once

#include <pthread.h>

#include <cerrno>

namespace parallax::recorder {

/// Runs `work` so that it leaves errno alone, is no cancellation point, and throws nothing.
/// Returns whether it ran to its end.
template <class Work>
bool shielded(Work work) noexcept {
  const int saved_errno = errno;
  int cancellation = 0;
  ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  bool finished = true;
  try {
    work();
  } catch (...) {
    finished = false;
  }
  ::pthread_setcancelstate(cancellation, &cancellation);
  errno = saved_errno;
  return finished;
}

}  // namespace parallax::recorder
