// Reads a file of /proc in a signal handler, past the hooks on the C library.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

namespace parallax::recorder {

/// Calls `visit` with each line until it returns true. A line longer than `space` ends the file.
template <class Visit>
bool any_line(const char* path, std::span<char> space, Visit visit) {
  const long file = ::syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  bool found = false;
  std::size_t held = 0;
  for (long count = 0; !found && (count = ::syscall(SYS_read, file, space.data() + held,
                                                    space.size() - held)) > 0;) {
    std::string_view rest(space.data(), held + static_cast<std::size_t>(count));
    for (std::size_t end = 0; !found && (end = rest.find('\n')) != std::string_view::npos;) {
      found = visit(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    held = rest.size();
    std::memmove(space.data(), rest.data(), held);
  }
  ::syscall(SYS_close, file);
  return found;
}

/// Takes the text before the next `end` off the front of `line`.
inline std::string_view take_field(std::string_view& line, char end = ' ') {
  const std::string_view field = line.substr(0, line.find(end));
  line.remove_prefix(std::min(line.size(), field.size() + 1));
  return field;
}

inline std::uint64_t to_number(std::string_view text, int base = 10) {
  std::uint64_t number = 0;
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

/// The second number in a file of one line.
inline std::optional<std::uint64_t> second_number_in(const char* path) {
  std::array<char, 192> space;
  std::optional<std::uint64_t> number;
  any_line(path, space, [&](std::string_view line) {
    take_field(line);
    number = to_number(take_field(line));
    return true;
  });
  return number;
}

}  // namespace parallax::recorder
