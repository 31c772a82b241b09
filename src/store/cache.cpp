#include "store/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <set>
#include <vector>

namespace parallax {
namespace {

namespace fs = std::filesystem;

/// Only files named like this are ever removed: --cache-dir may name a folder with other things.
constexpr std::string_view kPrefix = "parallax-cache-";

Path default_folder() {
  const char* base = std::getenv("XDG_CACHE_HOME");
  if (base != nullptr && base[0] == '/') return Path(base) / "parallax";
  const char* home = std::getenv("HOME");
  return Path(home == nullptr || home[0] == '\0' ? "." : home) / ".cache" / "parallax";
}

/// A run reads its entry for as long as it is open, and a command may open several.
class EntriesInUse {
 public:
  void add(const Path& entry) {
    const std::lock_guard lock(mutex_);
    entries_.insert(entry);
  }
  bool has(const Path& entry) {
    const std::lock_guard lock(mutex_);
    return entries_.contains(entry);
  }

 private:
  std::mutex mutex_;
  std::set<Path> entries_;
};

EntriesInUse& in_use() {
  static EntriesInUse entries;
  return entries;
}

}  // namespace

Cache::Cache(Path folder, std::uint64_t cap)
    : folder_(folder.empty() ? default_folder() : std::move(folder)), cap_(cap) {}

Path Cache::name(std::uint64_t key, std::string_view kind) const {
  return folder_ / fmt::format("{}{:016x}.{}", kPrefix, key, kind);
}

std::optional<Path> Cache::find(std::uint64_t key, std::string_view kind) const {
  Path path = name(key, kind);
  struct stat status {};
  // In a shared folder, another user's file could say anything.
  if (::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != ::geteuid()) {
    return std::nullopt;
  }
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  in_use().add(path);
  return path;
}

Path Cache::place(std::uint64_t key, std::string_view kind) const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  if (error) {
    throw WriteFailed(fmt::format("cannot create {}: {}", folder_.string(), error.message()));
  }
  Path path = name(key, kind);
  in_use().add(path);
  return path;
}

void Cache::trim(const Path& keep) const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, Path>> entries;
  std::uintmax_t total = 0;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder_, error)) {
    if (!entry.path().filename().string().starts_with(kPrefix)) continue;
    const std::uintmax_t size = entry.file_size(error);
    if (error) continue;
    total += size;
    entries.emplace_back(entry.last_write_time(error), size, entry.path());
  }
  std::ranges::sort(entries);
  for (const auto& [used, size, path] : entries) {
    if (total > cap_ && path != keep && !in_use().has(path) && fs::remove(path, error)) {
      total -= size;
    }
  }
}

std::uint64_t fingerprint(const Path& file) {
  struct stat status {};
  if (::stat(file.c_str(), &status) != 0) return 0;
  std::uint64_t key = checksum(fs::absolute(file).lexically_normal().string());
  for (const std::int64_t value :
       {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
        status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec}) {
    key = mix(key, static_cast<std::uint64_t>(value));
  }
  return key;
}

}  // namespace parallax
