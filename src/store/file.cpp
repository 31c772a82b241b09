#include "store/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <utility>

namespace parallax {
namespace {

[[noreturn]] void fail(std::string_view action, const Path& path) {
  const char* cause = std::strerror(errno);
  const std::string message = fmt::format("cannot {} {}: {}", action, path.string(), cause);
  if (action == "write") throw WriteFailed(message);
  throw Error(message);
}

}  // namespace

File::File(const Path& path, int flags, unsigned permissions)
    : path_(path), descriptor_(::open(path.c_str(), flags | O_CLOEXEC, permissions)) {
  if (descriptor_ < 0) fail((flags & O_CREAT) != 0 ? "write" : "read", path);
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

File File::open(const Path& path) {
  return {path, O_RDONLY | O_NONBLOCK};
}

File File::create(const Path& path) {
  return {path, O_WRONLY | O_CREAT | O_TRUNC};
}

File File::create_nameless(const Path& folder) {
  File file(temporary_name(folder / "parallax"), O_RDWR | O_CREAT | O_EXCL, 0600);
  ::unlink(file.path().c_str());
  return file;
}

std::uint64_t File::size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read", path_);
  return static_cast<std::uint64_t>(status.st_size);
}

std::size_t File::read(std::uint64_t offset, char* out, std::size_t size) const {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done)));
    if (count < 0) fail("read", path_);
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

void File::read(std::uint64_t offset, std::size_t size, std::string& out) const {
  out.resize(size);
  out.resize(read(offset, out.data(), size));
}

void File::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) fail("write", path_);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::write(std::uint64_t offset, std::string_view bytes) {
  if (::lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) fail("write", path_);
  append(bytes);
}

Path temporary_name(const Path& path) {
  return fmt::format("{}.{:08x}.tmp", path.string(), std::random_device()());
}

void replace_file(const Path& path, std::string_view bytes) {
  const Path temporary = temporary_name(path);
  try {
    File::create(temporary).append(bytes);
    if (::rename(temporary.c_str(), path.c_str()) != 0) fail("write", path);
  } catch (const Error&) {
    ::unlink(temporary.c_str());
    throw;
  }
}

}  // namespace parallax
