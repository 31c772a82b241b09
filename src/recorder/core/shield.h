// Keeps the recorder's slow paths from showing in the program.
#pragma once

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <utility>

namespace parallax::recorder {

/// Whether the calling thread is inside `shielded`.
extern __thread bool is_shielded [[gnu::tls_model("initial-exec")]];

/// Inside `shielded`: the signals that will be blocked afterwards. Null outside.
extern __thread sigset_t* program_mask [[gnu::tls_model("initial-exec")]];

/// Like pthread_sigmask, but past the recorder's own hook on it.
inline void set_signal_mask(int how, const sigset_t* mask, sigset_t* before) {
  if (before != nullptr) ::sigemptyset(before);
  ::syscall(SYS_rt_sigprocmask, how, mask, before, NSIG / 8);
}

/// Keeps the recorder's arithmetic from raising the program's floating-point flags and traps.
class QuietArithmetic {
 public:
  QuietArithmetic() { std::feholdexcept(&saved_); }
  QuietArithmetic(const QuietArithmetic&) = delete;
  ~QuietArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

/// Runs `work` so that it leaves errno alone, is no cancellation point, and throws nothing.
/// Signals wait, because a handler that calls exit or MPI would meet the recorder's locks.
/// Returns whether it ran to its end.
template <class Work>
[[gnu::visibility("hidden")]] bool shielded(Work work) noexcept {
  const QuietArithmetic quiet;
  const int saved_errno = errno;
  int cancellation = 0;
  ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  sigset_t signals;
  ::sigfillset(&signals);
  sigset_t blocked_before;
  set_signal_mask(SIG_BLOCK, &signals, &blocked_before);
  const bool was_shielded = std::exchange(is_shielded, true);
  if (!was_shielded) program_mask = &blocked_before;
  bool finished = true;
  try {
    work();
  } catch (...) {
    finished = false;
  }
  is_shielded = was_shielded;
  set_signal_mask(SIG_SETMASK, &blocked_before, nullptr);
  if (!was_shielded) program_mask = nullptr;
  ::pthread_setcancelstate(cancellation, &cancellation);
  errno = saved_errno;
  return finished;
}

}  // namespace parallax::recorder
