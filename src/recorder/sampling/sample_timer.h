// Interrupts a thread at intervals of its processor time. The signal is SIGURG, which is ignored by
// default and so cannot end a process. The program keeps its own view of that signal.
#pragma once

#include <ucontext.h>

#include <atomic>
#include <csignal>

#include "format/basics.h"
#include "recorder/core/redirect.h"

namespace parallax::recorder {

constexpr int kSampleSignal = SIGURG;

/// One for each thread.
class SampleTimer {
 public:
  /// It runs in a signal handler, on a stack of the timer's own and with all signals blocked.
  using Handler = void (*)(void* owner, const ucontext_t& context);

  SampleTimer(Handler handler, void* owner) : handler_(handler), owner_(owner) {}
  SampleTimer(const SampleTimer&) = delete;

  /// For the calling thread, which must be shielded. Returns why it failed, as a clause, or null.
  const char* start();
  void set(Nanos first, Nanos period);
  bool is_running() const { return timer_ >= 0; }
  /// If it had to give way to the program since, the reason as a clause.
  const char* why_stopped() const;
  /// The calling thread ends.
  void release();

 private:
  friend struct SignalSharing;
  static void on_signal(int signal, siginfo_t* info, void* context);
  void stop();

  Handler handler_;
  void* owner_;
  std::atomic<int> timer_ = -1;
  std::atomic<bool> was_stopped_ = false;
  char* stack_ = nullptr;
  SampleTimer* next_ = nullptr;  ///< of all the process's timers
};

/// Hooks the functions with which a program sets handlers, masks and signal stacks.
void add_signal_hooks(Redirections& redirections);

/// Older kernels send the signal straight from the clock's tick, and so may interrupt a system call
/// that is about to sleep. There, these hook the calls that would then fail with EINTR.
void add_sleep_hooks(Redirections& redirections);
/// What to call in place of a function with at most six integer arguments.
void* uninterrupted(void* function);

}  // namespace parallax::recorder
