#include "store/cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>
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
  return Path(home == nullptr ? "." : home) / ".cache" / "parallax";
}

}  // namespace

Cache::Cache(Path folder, std::uint64_t cap)
    : folder_(folder.empty() ? default_folder() : std::move(folder)), cap_(cap) {}

Path Cache::name(std::uint64_t key, std::string_view kind) const {
  return folder_ / fmt::format("{}{:016x}.{}", kPrefix, key, kind);
}

std::optional<Path> Cache::find(std::uint64_t key, std::string_view kind) const {
  const Path path = name(key, kind);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return path;
}

Path Cache::place(std::uint64_t key, std::string_view kind) const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);
  if (error) {
    throw Error(fmt::format("cannot create the cache folder {}: {}. Name another with --cache-dir",
                            folder_.string(), error.message()));
  }
  return name(key, kind);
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
    if (total > cap_ && path != keep && fs::remove(path, error)) total -= size;
  }
}

std::uint64_t fingerprint(const Path& file) {
  struct stat status {};
  if (::stat(file.c_str(), &status) != 0) return 0;
  std::uint64_t key = checksum(fs::absolute(file).string());
  for (const std::int64_t value :
       {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
        status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec}) {
    key = mix(key, static_cast<std::uint64_t>(value));
  }
  return key;
}

}  // namespace parallax
