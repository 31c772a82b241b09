// A private folder for work in progress. If its process is killed, a later one clears it away.
#pragma once

#include <optional>

#include "store/file.h"

namespace parallax {

/// $TMPDIR, or else /tmp.
Path temporary_folder();

/// Whether a file of that size would leave most of the folder's free room, and of the memory, to
/// others.
bool leaves_room(const Path& folder, std::uint64_t size);

std::string host_name();

class WorkFolder {
 public:
  /// Makes it in `parent`, or throws WriteFailed.
  explicit WorkFolder(const Path& parent);
  WorkFolder(const WorkFolder&) = delete;
  ~WorkFolder();

  const Path& path() const { return path_; }

  /// Removes the user's work folders in `parent` whose processes have ended.
  static void sweep(const Path& parent);

 private:
  Path path_;
  std::optional<File> lock_;
};

}  // namespace parallax
