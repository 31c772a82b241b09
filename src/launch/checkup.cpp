#include "launch/checkup.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <memory>
#include <set>

#include "format/host.h"
#include "format/perf_events.h"
#include "launch/installation.h"
#include "store/words.h"

namespace parallax::launch {
namespace {

using Result = Check::Result;

/// `launcher` is one of our own constant names, so it is safe in a shell command.
std::string version_text(const std::string& launcher) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(
      // NOLINTNEXTLINE(bugprone-command-processor)
      ::popen((launcher + " --version 2>&1 </dev/null").c_str(), "r"), ::pclose);
  std::string text(4096, '\0');
  text.resize(output ? std::fread(text.data(), 1, text.size(), output.get()) : 0);
  return text;
}

Check check_launcher(const std::string& launcher) {
  const std::string text = version_text(launcher);
  const auto mentions = [&](const char* word) { return text.find(word) != std::string::npos; };
  const bool is_open_mpi = mentions("Open MPI") || mentions("OpenRTE");
  if (!is_open_mpi && !mentions("HYDRA") && !mentions("Intel(R) MPI")) {
    return {"MPI", Result::limited, launcher + " is of no MPI that Parallax knows",
            "Parallax records Open MPI and the MPICH family. Try a short run to find out."};
  }
  const std::size_t digit = std::min(text.size(), text.find_first_of("123456789"));
  const std::string version =
      text.substr(digit, text.find_first_not_of("0123456789.", digit) - digit);
  const std::string name = is_open_mpi         ? "Open MPI"
                           : mentions("HYDRA") ? "MPICH family"
                                               : "Intel MPI";
  const std::string found = fmt::format("{} {} ({})", name, version, launcher);
  if (exists(recorder_library(is_open_mpi ? "openmpi" : "mpich")))
    return {"MPI", Result::fine, found};
  return {"MPI", Result::broken, found + " cannot be recorded by this build",
          fmt::format("Build Parallax again with its mpicc on PATH (Debian: {}).",
                      is_open_mpi ? "libopenmpi-dev" : "libmpich-dev")};
}

void check_mpis(std::vector<Check>& checks) {
  std::set<Path> seen;
  for (const char* launcher : {"mpirun", "mpiexec", "mpirun.openmpi", "mpirun.mpich"}) {
    const std::optional<Path> path = find_program(launcher);
    if (path && seen.insert(canonical(*path)).second) checks.push_back(check_launcher(launcher));
  }
  if (!seen.empty()) return;
  checks.push_back({"MPI", Result::limited, "no mpirun or mpiexec on PATH",
                    "Load your MPI's module, or start jobs with srun. Reading runs needs no MPI."});
}

Check check_recorder() {
  const Path library = recorder_library();
  if (exists(library)) return {"Recorder", Result::fine, library.string()};
  return {"Recorder", Result::broken, library.string() + " is missing",
          "Keep bin/ and lib/ of the installation together, or build with an MPI on PATH."};
}

Check check_clock() {
  using Clock = std::chrono::steady_clock;
  constexpr int kReadings = 10'000;
  const Clock::time_point start = Clock::now();
  for (int reading = 1; reading < kReadings; ++reading) Clock::now();
  const Nanos cost = (Clock::now() - start) / std::chrono::nanoseconds(kReadings);
  if (format::cycle_counter_is_reliable()) {
    return {"Clock", Result::fine, "the processor's cycle counter, in step on all cores"};
  }
  const std::string finding = "the kernel's clock, at " + duration_text(cost) + " a reading";
  if (cost < 100) return {"Clock", Result::fine, finding};
  return {"Clock", Result::limited, finding,
          "Each recorded call costs two readings. Ask whether the clock source can be tsc."};
}

Check check_sampling() {
  sigevent silent{.sigev_notify = SIGEV_NONE};
  timer_t timer{};
  if (::timer_create(CLOCK_THREAD_CPUTIME_ID, &silent, &timer) != 0) {
    return {"Sampling", Result::limited, std::string("no timers: ") + std::strerror(errno),
            "Each thread needs one. Raise `ulimit -i`."};
  }
  ::timer_delete(timer);
  // The coarse clock moves with the tick, on which processor timers are checked.
  timespec tick{};
  ::clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return {"Sampling", Result::fine,
          fmt::format("needs no privileges; this kernel gives up to {:.0f} samples a second",
                      1e9 / static_cast<double>(tick.tv_nsec))};
}

Check check_counters() {
  std::string names;
  int error = 0;
  for (const format::PerfEvent& event : format::usual_events()) {
    int descriptor = -1;
    if (const int failure = event.open(descriptor)) {
      error = failure;
    } else {
      ::close(descriptor);
      names.append(names.empty() ? "" : ", ").append(event.name);
    }
  }
  if (!names.empty()) return {"Counters", Result::fine, names + " are recorded"};
  const std::string rest = " CPU time, faults, memory and file time need none.";
  if (error != EACCES && error != EPERM && error != ENOSYS) {
    return {"Counters", Result::limited, "this machine has no hardware counters",
            "Most virtual machines hide them: use a real node." + rest};
  }
  return {"Counters", Result::limited, format::why_not_counted(error),
          "It needs `sysctl kernel.perf_event_paranoid=2`, and a container must allow it." + rest};
}

Check check_folder() {
  const Path folder = std::filesystem::current_path();
  if (::access(folder.c_str(), W_OK) != 0) {
    return {"This folder", Result::limited, "not writable", "Record elsewhere with -o."};
  }
  const std::string room = bytes_text(space(folder).available) + " free";
  if (format::mapped_writes_are_safe(folder)) {
    return {"This folder", Result::fine, room + "; a killed job keeps every finished call"};
  }
  return {"This folder", Result::limited, room + "; a killed job can lose its last second",
          "To lose nothing, record to ext4, XFS or tmpfs with -o."};
}

}  // namespace

std::vector<Check> check_machine() {
  std::vector<Check> checks{check_recorder()};
  check_mpis(checks);
  checks.insert(checks.end(), {check_clock(), check_sampling(), check_counters(), check_folder()});
  return checks;
}

}  // namespace parallax::launch
