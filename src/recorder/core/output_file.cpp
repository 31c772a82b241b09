#include "recorder/core/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace parallax::recorder {
namespace {

/// Growing a file past `ulimit -f` raises SIGXFSZ, which would end the job.
bool within_size_limit(std::uint64_t size) {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

/// If the program has closed a standard stream, its output must not land in our file.
int open_above_standard_streams(const std::string& path, int flags) {
  const int opened = ::open(path.c_str(), flags | O_RDWR | O_CLOEXEC, 0666);
  if (opened < 0 || opened > STDERR_FILENO) return opened;
  const int moved = ::fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(opened);
  return moved;
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), descriptor_(open_above_standard_streams(path_, O_CREAT | O_EXCL)) {
  struct stat status {};
  if (descriptor_ < 0 || ::fstat(descriptor_, &status) != 0) error_ = errno;
  device_ = status.st_dev;
  inode_ = status.st_ino;
}

OutputFile::~OutputFile() {
  if (is_ours()) ::close(descriptor_);
}

bool OutputFile::is_ours() const {
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 && status.st_dev == device_ && status.st_ino == inode_;
}

int OutputFile::descriptor() {
  if (error_ == 0 && !is_ours()) descriptor_ = open_above_standard_streams(path_, 0);
  return descriptor_;
}

int OutputFile::write(std::uint64_t offset, std::string_view bytes) {
  if (error_ != 0) return error_;
  if (!within_size_limit(offset + bytes.size())) return EFBIG;
  const int file = descriptor();
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count <= 0) return count == 0 ? EIO : errno;
    offset += static_cast<std::uint64_t>(count);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return 0;
}

int OutputFile::truncate(std::uint64_t size) {
  return ::ftruncate(descriptor(), static_cast<off_t>(size)) == 0 ? 0 : errno;
}

void* OutputFile::map(std::size_t size) {
  if (error_ != 0 || !within_size_limit(size) || ::flock(descriptor_, LOCK_EX) != 0 ||
      ::fallocate(descriptor_, 0, 0, static_cast<off_t>(size)) != 0) {
    return nullptr;
  }
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void OutputFile::publish() {
  // Closing any descriptor flushes on NFS and, unlike fsync, costs nothing on a local disk.
  const int copy = ::fcntl(descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  if (copy >= 0) ::close(copy);
}

int ProcessFile::append_locked(std::span<const format::Frame> frames) {
  format::FrameSequence grown = sequence_;
  std::string bytes;
  for (const format::Frame& frame : unwritten_) grown.append(frame, bytes);
  for (const format::Frame& frame : frames) grown.append(frame, bytes);
  if (const int error = file_.write(sequence_.size(), bytes)) {
    file_.truncate(sequence_.size());
    return error;
  }
  sequence_ = grown;
  unwritten_.clear();
  return 0;
}

int ProcessFile::append(const format::Frame& frame) {
  const std::lock_guard lock(mutex_);
  if (is_bulk(frame.header.type) && sequence_.size() + frame.payload.size() > budget_) {
    return kOverBudget;
  }
  return append_locked({&frame, 1});
}

bool ProcessFile::define(const format::Frame& frame) {
  const std::lock_guard lock(mutex_);
  unwritten_.push_back(frame);
  return append_locked({}) == 0;
}

void ProcessFile::publish() {
  const std::lock_guard lock(mutex_);
  file_.publish();
}

}  // namespace parallax::recorder
