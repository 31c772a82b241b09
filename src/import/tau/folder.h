// Finds the files of a TAU profile.
#pragma once

#include <optional>
#include <vector>

#include "store/file.h"

namespace parallax::import::tau {

/// The numbers in the name profile.NODE.CONTEXT.THREAD.
struct ThreadId {
  std::int64_t node = 0;  ///< -1 if the process never learned its rank
  std::uint64_t context = 0;
  std::uint64_t thread = 0;

  static std::optional<ThreadId> parse(std::string_view file_name);
  auto operator<=>(const ThreadId&) const = default;
};

struct ThreadFile {
  ThreadId id;
  std::string name;
};

/// `trace` itself or, if it is one of the files, its folder.
Path folder_of(const Path& trace);

/// The profile files in `folder`, in the order of their numbers.
std::vector<ThreadFile> list_threads(const Path& folder);

/// The MULTI__* folders in `folder` that hold profile files, the one with elapsed time first.
std::vector<Path> list_multi_folders(const Path& folder);

/// One folder for each metric: `folder` itself if it holds profile files, or its MULTI__* folders.
std::vector<Path> list_metric_folders(const Path& folder);

}  // namespace parallax::import::tau
