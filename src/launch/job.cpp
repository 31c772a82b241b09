#include "launch/job.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "format/small_file.h"

namespace parallax::launch {
namespace {

Outcome failed_start(int error) {
  return {.status = error == ENOENT ? 127 : 126, .start_error = error};
}

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  return set;
}

/// A signal for the whole process group, or the whole batch job, reaches the command by itself, and
/// a second copy would matter: two Ctrl-C make mpirun skip its clean-up. Nothing in a signal says
/// who else got it, so an idle process stands beside the command and is asked.
class Witness {
 public:
  /// The signals must be blocked already. It is another program, so that `pkill parallax` misses
  /// it.
  Witness() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
    pid_ = ::fork();
    if (pid_ == 0) {
      ::dup2(ends[0], STDIN_FILENO);
      const std::array<const char*, 1> no_environment{};
      ::execle("/bin/cat", "cat", nullptr, no_environment.data());
      ::_exit(0);
    }
    ::close(ends[0]);
    lifeline_ = ends[1];
  }
  Witness(const Witness&) = delete;
  ~Witness() {
    if (lifeline_ >= 0) ::close(lifeline_);
    if (pid_ <= 0) return;
    ::kill(pid_, SIGKILL);
    ::waitpid(pid_, nullptr, 0);
  }

  bool also_got(int signal) const {
    // A batch system signals a job's processes one after another.
    for (int attempt = 0; attempt < 10; ++attempt, ::usleep(5000)) {
      constexpr std::string_view kField = "ShdPnd:";
      const std::string status =
          format::read_small_file("/proc/" + std::to_string(pid_) + "/status");
      const std::size_t at = status.find(kField);
      if (at == std::string::npos) return false;
      if ((std::strtoull(&status[at + kField.size()], nullptr, 16) >> (signal - 1) & 1) != 0)
        return true;
    }
    return false;
  }

 private:
  pid_t pid_ = -1;
  int lifeline_ = -1;
};

Outcome wait_for(pid_t job, const sigset_t& watched, std::optional<Witness>& witness) {
  int status = 0;
  int asked_to_end = 0;
  while (::waitpid(job, &status, WNOHANG) == 0) {
    const int signal = ::sigwaitinfo(&watched, nullptr);
    if (signal <= 0 || signal == SIGCHLD) continue;
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) asked_to_end = signal;
    if (!witness->also_got(signal)) {
      ::kill(job, signal);
      continue;
    }
    // A witness holds a signal for good, so it must be replaced, but not while it holds another.
    sigset_t pending;
    ::sigpending(&pending);
    ::sigandset(&pending, &pending, &watched);
    if (::sigisemptyset(&pending) != 0) witness.emplace();
  }
  if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status), 0, asked_to_end};
  return {.status = WEXITSTATUS(status), .asked_to_end = asked_to_end};
}

}  // namespace

Outcome become(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  ::execvp(arguments.front(), arguments.data());
  return failed_start(errno);
}

Outcome run_job(const std::vector<std::string>& command, bool die_together) {
  const sigset_t watched = set_of(
      {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGURG});
  sigset_t original;
  ::sigprocmask(SIG_BLOCK, &watched, &original);
  // If our caller ignores SIGCHLD, the kernel would discard the job's status.
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  std::optional<Witness> witness(std::in_place);
  std::array<int, 2> failure{};
  const pid_t job = ::pipe2(failure.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
  if (job < 0) return failed_start(errno);
  if (job == 0) {
    if (die_together) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, on_child);
    ::sigprocmask(SIG_SETMASK, &original, nullptr);
    const int error = become(command).start_error;
    ::_exit(::write(failure[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  ::close(failure[1]);
  int error = 0;
  const bool never_ran = ::read(failure[0], &error, sizeof error) == sizeof error;
  ::close(failure[0]);
  // The signals stay blocked: one that ended the job must not cut the summary and sealing short.
  const Outcome outcome = wait_for(job, watched, witness);
  return never_ran ? failed_start(error) : outcome;
}

bool is_first_on_host(const std::string& id) {
  // An abstract socket's name lasts as long as this process, and needs no file.
  sockaddr_un address{.sun_family = AF_UNIX};
  ("parallax-" + id).copy(address.sun_path + 1, sizeof address.sun_path - 1);
  const int token = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  return ::bind(token, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ||
         errno != EADDRINUSE;
}

int pass_on(const Outcome& outcome) {
  if (outcome.signal != 0) {
    const rlimit no_core{};
    ::setrlimit(RLIMIT_CORE, &no_core);
    std::signal(outcome.signal, SIG_DFL);
    const sigset_t own = set_of({outcome.signal});
    ::sigprocmask(SIG_UNBLOCK, &own, nullptr);
    std::raise(outcome.signal);
  }
  return outcome.status;
}

}  // namespace parallax::launch
