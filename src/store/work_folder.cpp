#include "store/work_folder.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <ctime>

namespace parallax {
namespace {

constexpr std::string_view kWorkPrefix = "parallax-work-";
constexpr const char* kLockName = "lock";

std::string prefix_of_this_host() {
  return fmt::format("{}{:08x}", kWorkPrefix, checksum(host_name()) >> 32);
}

bool is_abandoned(const Path& folder) {
  constexpr std::time_t kDay = 86'400;
  struct stat status {};
  if (::lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != ::geteuid()) {
    return false;
  }
  if (std::time(nullptr) - status.st_mtime > kDay) return true;
  // On a cluster's file system a lock may not show on other hosts.
  if (!folder.filename().string().starts_with(prefix_of_this_host())) return false;
  try {
    const File lock = File::open(folder / kLockName);
    return lock.size() != 0 && ::flock(lock.descriptor(), LOCK_SH | LOCK_NB) == 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Path temporary_folder() {
  const char* named = std::getenv("TMPDIR");
  return named == nullptr || named[0] == '\0' ? "/tmp" : named;
}

bool leaves_room(const Path& folder, std::uint64_t size) {
  constexpr std::uint64_t kMostOnRamDisk = std::uint64_t{1} << 30;
  struct statfs disk {};
  if (::statfs(folder.c_str(), &disk) != 0) return true;
  return size <= disk.f_bavail / 4 * static_cast<std::uint64_t>(disk.f_bsize) &&
         (disk.f_type != TMPFS_MAGIC || size <= kMostOnRamDisk);
}

std::string host_name() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return host.data();
}

WorkFolder::WorkFolder(const Path& parent) : path_(temporary_name(parent / prefix_of_this_host())) {
  if (::mkdir(path_.c_str(), S_IRWXU) != 0) {
    throw WriteFailed(fmt::format("cannot write in {}: {}", parent.string(), std::strerror(errno)));
  }
  try {
    lock_.emplace(File::create(path_ / kLockName));
    if (::flock(lock_->descriptor(), LOCK_EX) == 0) lock_->append("held\n");
  } catch (const Error&) {
    std::error_code ignored;
    remove_all(path_, ignored);
    throw;
  }
}

WorkFolder::~WorkFolder() {
  lock_.reset();  // NFS keeps a folder for as long as a file in it is open
  std::error_code ignored;
  remove_all(path_, ignored);
}

void WorkFolder::sweep(const Path& parent) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
    if (entry.path().filename().string().starts_with(kWorkPrefix) && is_abandoned(entry.path())) {
      remove_all(entry.path(), ignored);
    }
  }
}

}  // namespace parallax
