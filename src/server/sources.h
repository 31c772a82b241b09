// The only files that the viewer serves: sources that a run names, below the user's source roots.
#pragma once

#include "analysis/window.h"
#include "server/page_json.h"

namespace parallax::server {

class Sources {
 public:
  /// Throws a UsageError for a root that is not a folder.
  explicit Sources(const std::vector<std::string>& roots);

  /// The file with the cost of each line, and the other files that have costs. An empty `file` is
  /// the costliest. A file that the run does not name is a UsageError.
  Json listing_json(const Run& run, const Window& window, std::string file) const;
  /// The line's text, or null.
  Json line_json(const Run& run, const SourceLocation& place) const;

 private:
  struct Text {
    const char* state = "missing";
    std::vector<std::string> lines;
  };
  Text read(const Run& run, const std::string& file) const;

  std::vector<Path> roots_;
};

}  // namespace parallax::server
