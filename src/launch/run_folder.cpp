#include "launch/run_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "format/archive.h"
#include "format/layout.h"
#include "launch/installation.h"
#include "store/catalog.h"

namespace parallax::launch {
namespace {

namespace fs = std::filesystem;
constexpr std::size_t kIdLength = 12;

bool is_launcher(const std::string& word) {
  return format::is_launcher_name(Path(word).filename().string()) && find_program(word);
}

/// Whether a recording, this one or another, could have written a file of this name.
bool is_run_file(const std::string& name) {
  const std::string suffix = Path(name).extension();
  const bool has_id =
      name.find_first_not_of("0123456789abcdef") == kIdLength && name[kIdLength] == '.';
  return name.starts_with(format::kManifestName) ||
         (has_id && (suffix == format::kFramesSuffix || suffix == format::kLiveSuffix ||
                     suffix == format::kTailSuffix || suffix == ".claim"));
}

Path claim_path(const Path& folder, const std::string& id) {
  return folder / (id + ".claim");
}

bool is_ours(const Path& folder, const std::string& id) {
  try {
    const std::optional<format::RecordingRecord> manifest = store::read_manifest(folder);
    return manifest && manifest->id == id;
  } catch (const Error&) {
    return false;
  }
}

/// The files of earlier recordings. Throws if there is anything that must stay.
std::vector<Path> files_to_replace(const Path& folder, const std::string& id, bool force) {
  std::vector<Path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(id + ".")) continue;
    if (!is_run_file(name)) {
      throw FolderTaken(fmt::format(
          "{} holds other files, such as {}. Choose another name with -o.", folder.string(), name));
    }
    files.push_back(entry.path());
  }
  if (!files.empty() && !force) {
    throw FolderTaken(folder.string() +
                      " already holds a run. Choose another name with -o, or add --force.");
  }
  return files;
}

}  // namespace

bool is_a_rank(const std::vector<std::string>& command) {
  // A shell from `srun --pty` has a rank too, and may start any number of recordings.
  return format::launch_rank() && std::ranges::none_of(command, is_launcher) &&
         std::getenv("SLURM_PTY_PORT") == nullptr;
}

std::string recording_id(bool as_rank) {
  std::random_device random;
  // Under a launcher that gives its jobs no name, all that the ranks can agree on is a constant.
  const std::uint64_t bits = as_rank ? format::launch_key().value_or(0) : mix(random(), random());
  return fmt::format("{:016x}", bits).substr(0, kIdLength);
}

Path default_folder(const std::vector<std::string>& command, const std::string& id, bool as_rank) {
  // The ranks of one launch may run different programs.
  if (as_rank) return "run-" + id.substr(0, 6) + ".parallax";
  const auto program = std::ranges::find_if(command, [](const std::string& word) {
    return !is_launcher(word) && !word.starts_with('-') && find_program(word);
  });
  const std::string name = program == command.end() ? "run" : Path(*program).filename().string();
  for (int number = 1;; ++number) {
    Path folder = name + (number == 1 ? "" : "-" + std::to_string(number)) + ".parallax";
    // Creating it settles a race between jobs that start together.
    std::error_code error;
    if (fs::create_directory(folder, error) || !fs::exists(folder, error)) return folder;
  }
}

bool claim_folder(const Path& folder, const format::RecordingRecord& recording, bool force) {
  std::error_code error;
  if (fs::exists(folder, error) && !fs::is_directory(folder, error)) {
    throw FolderTaken(folder.string() + " is a file. Choose another name with -o.");
  }
  fs::create_directories(folder, error);
  if (error) throw Error(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  // The claim comes before the manifest and is removed after it, so one of the two always shows.
  const Path claim = claim_path(folder, recording.id);
  const auto claimed = [&] { return fs::exists(claim, error) || is_ours(folder, recording.id); };
  if (is_ours(folder, recording.id) && store::read_manifest(folder)->ended_at) {
    if (!force) throw FolderTaken(folder.string() + " already holds a run of this same launch.");
    discard_files(folder, recording.id);
  }
  if (claimed()) return false;
  std::vector<Path> old_files;
  try {
    old_files = files_to_replace(folder, recording.id, force);
  } catch (const FolderTaken&) {
    if (claimed()) return false;
    throw;
  }
  const int descriptor = ::open(claim.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0 && errno == EEXIST) return false;
  if (descriptor < 0) {
    throw Error(fmt::format("cannot write to {}: {}", folder.string(), std::strerror(errno)));
  }
  ::close(descriptor);
  for (const Path& file : old_files) fs::remove(file, error);
  replace_file(folder / format::kManifestName, store::to_bytes({format::encode(recording)}));
  return true;
}

void discard_files(const Path& folder, const std::string& id) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(id + ".") || name == format::kManifestName) fs::remove(entry, ignored);
  }
}

void end_claim(const Path& folder, const std::string& id) {
  std::error_code ignored;
  fs::remove(claim_path(folder, id), ignored);
}

}  // namespace parallax::launch
