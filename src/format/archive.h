// Writes and reads the payloads of definition frames. A record lists its fields once, in
// `fields(self)`. Integers are varints; strings and lists start with their length.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "format/columns.h"
#include "format/frame.h"
#include "format/op.h"

namespace parallax::format {

template <class T>
concept Integer = std::is_integral_v<T> || std::is_enum_v<T>;

auto part_fields(auto& part) {
  return std::tie(part.kind, part.detail, part.request, part.peer, part.tag, part.comm, part.bytes);
}

inline void put_varint(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<char>(number | 0x80));
  bytes.push_back(static_cast<char>(number));
}

/// From the front of `bytes`. Throws DamagedData.
inline std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  throw DamagedData("a record ends early");
}

class ArchiveWriter {
 public:
  template <Integer T>
  void put(T value) {
    put_varint(bytes_, std::is_signed_v<T> ? zigzag(static_cast<std::int64_t>(value))
                                           : static_cast<std::uint64_t>(value));
  }
  void put(double value) { put(std::bit_cast<std::uint64_t>(value)); }
  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }
  void put(const Span& span) { put_tuple(std::tie(span.begin, span.end)); }
  void put(const Part& part) { put_tuple(part_fields(part)); }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class Record>
  auto put(const Record& record) -> decltype(void(Record::fields(record))) {
    put_tuple(Record::fields(record));
  }

  std::string take() { return std::move(bytes_); }

 private:
  template <class... Fields>
  void put_tuple(std::tuple<Fields&...> tuple) {
    std::apply([this](auto&... fields) { (this->put(fields), ...); }, tuple);
  }

  std::string bytes_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  template <Integer T>
  void get(T& value) {
    const std::uint64_t bits = take_varint(rest_);
    value = std::is_signed_v<T> ? static_cast<T>(unzigzag(bits)) : static_cast<T>(bits);
    // Times are the only signed 64-bit fields.
    if constexpr (std::is_same_v<T, Nanos>) {
      if (value > kMaxTime || value < -kMaxTime) throw DamagedData("a time is out of range");
    }
  }
  void get(double& value) {
    std::uint64_t bits = 0;
    get(bits);
    value = std::bit_cast<double>(bits);
  }
  void get(std::string& text) {
    const std::size_t size = length();
    text = rest_.substr(0, size);
    rest_.remove_prefix(size);
  }
  void get(Span& span) { get_tuple(std::tie(span.begin, span.end)); }
  void get(Part& part) { get_tuple(part_fields(part)); }
  template <class T>
  void get(std::optional<T>& value) {
    bool present = false;
    get(present);
    if (present) get(value.emplace());
  }
  template <class T>
  void get(std::vector<T>& items) {
    for (std::size_t left = length(); left > 0; --left) get(items.emplace_back());
  }
  template <class Record>
  auto get(Record& record) -> decltype(void(Record::fields(record))) {
    get_tuple(Record::fields(record));
  }

 private:
  template <class... Fields>
  void get_tuple(std::tuple<Fields&...> tuple) {
    std::apply([this](auto&... fields) { (this->get(fields), ...); }, tuple);
  }

  std::size_t length() {
    std::size_t count = 0;
    get(count);
    if (count > rest_.size()) throw DamagedData("a record ends early");
    return count;
  }

  std::string_view rest_;
};

template <class Record>
Frame encode(const Record& record) {
  ArchiveWriter writer;
  writer.put(record);
  return {{.type = Record::kType}, writer.take()};
}

/// Bytes after the last known field are ignored. Throws DamagedData.
template <class Record>
Record decode(std::string_view payload) {
  Record record;
  ArchiveReader(payload).get(record);
  return record;
}

}  // namespace parallax::format
