// Room on disk that has no name, so that nothing is left of it however the program ends.
#pragma once

#include <optional>

#include "store/file.h"

namespace parallax {

class ScratchFile {
 public:
  /// The file is made in `folder` when the first bytes are written out.
  explicit ScratchFile(Path folder) : folder_(std::move(folder)) {}

  std::uint64_t size() const { return written_ + pending_; }
  /// Where to put the next `count` bytes. The eight after them may be overwritten too.
  char* extend(std::size_t count);
  /// Makes everything readable.
  void flush();
  /// May be called from any thread.
  void read(std::uint64_t offset, char* out, std::size_t count) const;

 private:
  Path folder_;
  std::optional<File> file_;
  std::uint64_t written_ = 0;
  std::string buffer_;
  std::size_t pending_ = 0;
};

}  // namespace parallax
