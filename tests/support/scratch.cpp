#include "tests/support/scratch.h"

namespace parallax::test {

Scratch::Scratch() : folder_(temporary_name(std::filesystem::temp_directory_path() / "parallax")) {
  create_directory(folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(folder_, ignored);
}

std::string read_file(const Path& path) {
  const File file = File::open(path);
  std::string bytes;
  file.read(0, file.size(), bytes);
  return bytes;
}

}  // namespace parallax::test
