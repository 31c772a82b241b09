#include "import/tau/folder.h"

#include <array>

#include "import/tau/profile_file.h"
#include "import/text_lines.h"

namespace parallax::import::tau {
namespace {

constexpr std::string_view kMulti = "MULTI__";

/// A folder that cannot be read is empty here: it may be any folder beside the user's trace.
std::filesystem::directory_iterator entries(const Path& folder) {
  std::error_code unreadable;
  return {folder, unreadable};
}

}  // namespace

std::optional<ThreadId> ThreadId::parse(std::string_view file_name) {
  constexpr std::string_view kStart = "profile";
  if (!file_name.starts_with(kStart)) return std::nullopt;
  file_name.remove_prefix(kStart.size());
  std::array<std::int64_t, 3> numbers{};
  for (std::int64_t& number : numbers) {
    if (!file_name.starts_with('.')) return std::nullopt;
    const std::string_view digits = file_name.substr(1, file_name.find('.', 1) - 1);
    const std::optional<std::uint64_t> value = parse_digits(digits);
    if (!value && (digits != "-1" || &number != numbers.data())) return std::nullopt;
    number = value ? static_cast<std::int64_t>(*value) : -1;
    file_name.remove_prefix(1 + digits.size());
  }
  if (!file_name.empty()) return std::nullopt;
  return ThreadId{numbers[0], static_cast<std::uint64_t>(numbers[1]),
                  static_cast<std::uint64_t>(numbers[2])};
}

Path folder_of(const Path& trace) {
  if (is_directory(trace)) return trace;
  return trace.has_parent_path() ? trace.parent_path() : ".";
}

std::vector<ThreadFile> list_threads(const Path& folder) {
  std::vector<ThreadFile> files;
  for (const auto& entry : entries(folder)) {
    std::string name = entry.path().filename();
    if (const std::optional<ThreadId> id = ThreadId::parse(name)) {
      files.push_back({*id, std::move(name)});
    }
  }
  std::ranges::sort(files, {}, [](const ThreadFile& file) { return std::tie(file.id, file.name); });
  return files;
}

std::vector<Path> list_multi_folders(const Path& folder) {
  std::vector<Path> folders;
  for (const auto& entry : entries(folder)) {
    if (entry.path().filename().string().starts_with(kMulti) &&
        !list_threads(entry.path()).empty()) {
      folders.push_back(entry.path());
    }
  }
  std::ranges::sort(folders, {}, [](const Path& path) {
    const std::string metric = path.filename().string().substr(kMulti.size());
    return std::tuple(metric != "TIME", !is_wall_clock(metric), metric);
  });
  return folders;
}

std::vector<Path> list_metric_folders(const Path& folder) {
  if (!list_threads(folder).empty()) return {folder};
  return list_multi_folders(folder);
}

}  // namespace parallax::import::tau
