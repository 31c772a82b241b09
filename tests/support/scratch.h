// A folder that lasts as long as one test.
#pragma once

#include "store/file.h"

namespace parallax::test {

class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  ~Scratch();

  Path operator/(const std::string& name) const { return folder_ / name; }

 private:
  Path folder_;
};

std::string read_file(const Path& path);

}  // namespace parallax::test
