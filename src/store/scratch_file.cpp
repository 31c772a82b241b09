#include "store/scratch_file.h"

namespace parallax {

char* ScratchFile::extend(std::size_t count) {
  constexpr std::size_t kWriteSize = 1 << 18;
  constexpr std::size_t kSlack = 8;
  if (pending_ >= kWriteSize) flush();
  pending_ += count;
  if (buffer_.size() < pending_ + kSlack) buffer_.resize(pending_ + kSlack);
  return buffer_.data() + pending_ - count;
}

void ScratchFile::flush() {
  if (pending_ == 0) return;
  if (!file_) file_.emplace(File::create_nameless(folder_));
  file_->append({buffer_.data(), pending_});
  written_ += pending_;
  pending_ = 0;
}

void ScratchFile::read(std::uint64_t offset, char* out, std::size_t count) const {
  if (!file_ || file_->read(offset, out, count) != count) {
    throw Error("a temporary file in " + folder_.string() + " was cut short");
  }
}

}  // namespace parallax
