// Appends protobuf fields to a buffer. A trace is one endless message, so it is never held whole.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace parallax::exporting::perfetto {

class Protobuf {
 public:
  explicit Protobuf(std::string& out) : out_(out) {}

  void number(int field, std::uint64_t value) {
    varint(field << 3);
    varint(value);
  }
  void fixed64(int field, std::uint64_t value) {
    varint(field << 3 | 1);
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void text(int field, std::string_view value) {
    varint(field << 3 | 2);
    varint(value.size());
    out_ += value;
  }
  /// A message whose fields `fill` appends.
  template <class Fill>
  void message(int field, Fill fill) {
    varint(field << 3 | 2);
    out_.push_back('\0');  // room for the length of a short message
    const std::size_t start = out_.size();
    fill();
    const std::size_t length = out_.size() - start;
    if (length < 0x80) {
      out_[start - 1] = static_cast<char>(length);
      return;
    }
    std::string prefix;
    Protobuf(prefix).varint(length);
    out_.replace(start - 1, 1, prefix);
  }

 private:
  void varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_.push_back(static_cast<char>(value | 0x80));
    out_.push_back(static_cast<char>(value));
  }

  std::string& out_;
};

}  // namespace parallax::exporting::perfetto
