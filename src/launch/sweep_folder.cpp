#include "launch/sweep_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "launch/installation.h"
#include "store/catalog.h"

namespace parallax::launch {
namespace {

namespace fs = std::filesystem;

File claim_sweep(const Path& path) {
  const Path marker = path / ".sweep";
  if (fs::exists(path) && !fs::exists(marker) && !(fs::is_directory(path) && fs::is_empty(path)))
    throw Error(path.string() + " exists, and is not a sweep. Choose another name with -o");
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw Error(fmt::format("cannot create {}: {}", path.string(), error.message()));
  File file = File::create(marker);
  if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error("another sweep is writing to " + path.string());
  return file;
}

/// Leaves whatever else the user has put there.
void remove_repeats(const Path& point) {
  for (const Path& entry : std::vector<Path>(fs::directory_iterator(point), {})) {
    const std::string stem = entry.stem();
    const bool numbered = stem.find_first_not_of("0123456789") == std::string::npos;
    const bool ours = fs::is_directory(entry) ? store::read_manifest(entry).has_value()
                                              : entry.extension() == ".log";
    if (ours && (numbered || stem == ".unfinished")) fs::remove_all(entry);
  }
  ::rmdir(point.c_str());
}

bool changed_since(const Path& file, Nanos time) {
  struct stat status {};
  return ::stat(file.c_str(), &status) == 0 &&
         status.st_mtim.tv_sec * Nanos{1'000'000'000} + status.st_mtim.tv_nsec > time;
}

/// Until its end, what this process starts reads nothing and writes to `log`. It also puts back the
/// signal mask, which run_job leaves blocked.
class Redirection {
 public:
  explicit Redirection(const Path& log) {
    const File output = File::create(log);
    const File nothing = File::open("/dev/null");
    ::sigprocmask(SIG_SETMASK, nullptr, &signals_);
    for (int stream = 0; stream < 3; ++stream) {
      saved_[stream] = ::fcntl(stream, F_DUPFD_CLOEXEC, 3);
      ::dup2((stream == STDIN_FILENO ? nothing : output).descriptor(), stream);
    }
  }
  Redirection(const Redirection&) = delete;
  ~Redirection() {
    for (int stream = 0; stream < 3; ++stream) {
      ::dup2(saved_[stream], stream);
      ::close(saved_[stream]);
    }
    ::sigprocmask(SIG_SETMASK, &signals_, nullptr);
  }

 private:
  std::array<int, 3> saved_{};
  sigset_t signals_{};
};

}  // namespace

SweepFolder::SweepFolder(const Path& path, bool force) : path_(path), marker_(claim_sweep(path)) {
  if (!force) return;
  for (const Path& entry : std::vector<Path>(fs::directory_iterator(path), {})) {
    if (fs::is_directory(fs::symlink_status(entry))) remove_repeats(entry);
  }
}

Path SweepFolder::log_of(const SweepPoint& point, std::uint32_t repeat) const {
  return folder_of(point) / fmt::format("{}.log", repeat);
}

bool SweepFolder::has(const SweepPoint& point, std::uint32_t repeat) const {
  const Path run = folder_of(point) / std::to_string(repeat);
  if (!fs::exists(run)) return false;
  constexpr const char* kRemedy = "Choose another folder with -o, or start again with --force";
  const std::optional<format::RecordingRecord> earlier = store::read_manifest(run);
  if (!earlier || earlier->command != point.command)
    throw Error(fmt::format("{} is a run of another command. {}", run.string(), kRemedy));
  for (const std::string& word : point.command) {
    const std::optional<Path> program = find_program(word);
    if (program && changed_since(*program, earlier->ended_at.value_or(kNever)))
      throw Error(fmt::format("{} has changed since {} was run. {}", word, run.string(), kRemedy));
  }
  return true;
}

Outcome SweepFolder::record(const SweepPoint& point, std::uint32_t repeat) const {
  fs::create_directories(folder_of(point));
  std::vector<std::string> command{fs::read_symlink("/proc/self/exe"), "record", "--force",
                                   "--output=" + draft_of(point).string()};
  for (const auto& [name, value] : point.parameters)
    command.insert(command.end(), {"--set", fmt::format("{}={}", name, value)});
  command.emplace_back("--");
  command.insert(command.end(), point.command.begin(), point.command.end());
  if (!point.threads.empty()) ::setenv("OMP_NUM_THREADS", point.threads.c_str(), 1);
  const Redirection redirection(log_of(point, repeat));
  return run_job(command, true);
}

void SweepFolder::keep(const SweepPoint& point, std::uint32_t repeat) const {
  fs::rename(draft_of(point), folder_of(point) / std::to_string(repeat));
}

}  // namespace parallax::launch
