// A file whose failures are Errors that name it.
#pragma once

#include <filesystem>

#include "format/basics.h"

namespace parallax {

using Path = std::filesystem::path;

/// A file could not be created or written: the folder is not writable, or the disk is full.
struct WriteFailed : Error {
  using Error::Error;
};

class File {
 public:
  static File open(const Path& path);
  /// Creates or empties `path`.
  static File create(const Path& path);
  /// A file in `folder` to write and read back, which is gone once it is closed.
  static File create_nameless(const Path& folder);
  File(File&& other) noexcept;
  ~File();

  const Path& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  std::uint64_t size() const;
  /// Reads `size` bytes, or fewer at the end of the file. Returns how many.
  std::size_t read(std::uint64_t offset, char* out, std::size_t size) const;
  void read(std::uint64_t offset, std::size_t size, std::string& out) const;
  void append(std::string_view bytes);
  /// It moves the place at which `append` goes on.
  void write(std::uint64_t offset, std::string_view bytes);

 private:
  File(const Path& path, int flags, unsigned permissions = 0666);

  Path path_;
  int descriptor_;
};

/// A name beside `path` that no other process uses, for a file that will be renamed to `path`.
Path temporary_name(const Path& path);

/// Replaces `path` in one step, so that readers see the old content or the new.
void replace_file(const Path& path, std::string_view bytes);

}  // namespace parallax
