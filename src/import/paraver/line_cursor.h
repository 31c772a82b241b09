// Takes a line apart from left to right, where speed does not matter.
#pragma once

#include <charconv>

#include "import/paraver/text_source.h"

namespace parallax::import::paraver {

class LineCursor {
 public:
  explicit LineCursor(std::string_view line) : rest_(line) {}

  /// Passes over `word` if it comes next.
  bool skip(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  /// The number that comes next, perhaps after blanks. A negative one is in two's complement.
  std::optional<std::uint64_t> number() {
    rest_ = trimmed(rest_);
    const bool negative = skip("-");
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return negative ? 0 - value : value;
  }

  std::string_view rest() const { return trimmed(rest_); }

 private:
  std::string_view rest_;
};

}  // namespace parallax::import::paraver
