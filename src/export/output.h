// A file that is written from start to end, in small pieces.
#pragma once

#include "store/file.h"

namespace parallax::exporting {

class Output {
 public:
  explicit Output(const Path& path) : file_(File::create(path)) {}

  /// Append to it, and call `spill` now and then.
  std::string& buffer() { return buffer_; }
  void spill() {
    if (buffer_.size() >= kSpillSize) finish();
  }
  /// Writes all that is in the buffer.
  void finish() {
    file_.append(buffer_);
    buffer_.clear();
  }

 private:
  static constexpr std::size_t kSpillSize = 1 << 18;
  File file_;
  std::string buffer_;
};

}  // namespace parallax::exporting
