// A file that the recorder writes from inside the user's process.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <span>

#include "format/archive.h"
#include "format/records.h"

namespace parallax::recorder {

/// Never raises a signal, and never writes to a descriptor that the program has taken over.
class OutputFile {
 public:
  /// Creates `path`, which must not exist.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  const std::string& path() const { return path_; }
  /// These three return 0 or an errno.
  int error() const { return error_; }
  int write(std::uint64_t offset, std::string_view bytes);
  int truncate(std::uint64_t size);
  /// Reserves and maps the file's first `size` bytes, and locks it for as long as they are mapped.
  void* map(std::size_t size);
  /// Makes what was written visible to other hosts of a network file system.
  void publish();

 private:
  bool is_ours() const;
  int descriptor();

  std::string path_;
  int descriptor_;
  int error_ = 0;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

/// A process's file of frames. Any thread may append.
class ProcessFile {
 public:
  static constexpr int kOverBudget = -1;

  explicit ProcessFile(std::string path) : file_(std::move(path)) {}

  /// Chunks are refused once the file would grow past `budget`.
  void set_budget(std::uint64_t budget) { budget_ = budget; }
  const std::string& path() const { return file_.path(); }
  /// Appends the whole frame or nothing. Returns 0, kOverBudget or an errno.
  int append(const format::Frame& frame);
  /// Returns false if it does not fit on the disk. It is then tried again with the next frame.
  bool define(const format::Frame& frame);
  void publish();

 private:
  int append_locked(std::span<const format::Frame> frames);

  std::mutex mutex_;
  OutputFile file_;
  format::FrameSequence sequence_;
  std::vector<format::Frame> unwritten_;
  std::atomic<std::uint64_t> budget_ = 0;
};

}  // namespace parallax::recorder
