// Integer columns, stored as byte planes and compressed with zstd. The high bytes of small numbers
// and the repeats of a loop then cost next to nothing.
#pragma once

#include <memory>
#include <vector>

#include "format/basics.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace parallax::format {

/// The most values in one column. With it, a forged chunk cannot ask for much memory.
constexpr std::size_t kMaxColumnLength = std::size_t{1} << 23;

constexpr std::uint64_t zigzag(std::int64_t value) {
  return static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63);
}
constexpr std::int64_t unzigzag(std::uint64_t value) {
  return static_cast<std::int64_t>(value >> 1 ^ (0 - (value & 1)));
}

/// Measured times hardly ever repeat, so searching them for repeats only costs time.
enum class Texture { repetitive, noisy };

/// Runs are compressed. Plain planes are for bytes that are read back at once.
enum class Packing { compressed, plain };

/// Builds payloads. Keep one per thread: it reuses its buffers.
class ColumnWriter {
 public:
  explicit ColumnWriter(Packing packing = Packing::compressed);

  /// Adds the column `value(0)`, ..., `value(count - 1)`.
  template <class Value>
  void add(std::size_t count, Texture texture, Value value) {
    if (values_.size() < count) values_.resize(count);
    std::uint64_t* values = values_.data();
    for (std::size_t index = 0; index < count; ++index) {
      values[index] = static_cast<std::uint64_t>(value(index));
    }
    add_values(count, texture);
  }

  /// The payload of all columns added since the last call.
  std::string finish();

 private:
  void add_values(std::size_t count, Texture texture);
  void compress_pending(Texture texture);

  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;  ///< null if plain
  std::vector<std::uint64_t> values_;
  std::string pending_;
  std::string payload_;
};

/// Reads payloads. Keep one per thread. Throws DamagedData on anything malformed.
class ColumnReader {
 public:
  explicit ColumnReader(Packing packing = Packing::compressed);

  /// A plain payload must outlast the reading.
  void open(std::string_view payload);

  /// Replaces `values` with the next column.
  template <class Integer>
  void next(std::vector<Integer>& values);

 private:
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;  ///< null if plain
  std::string plain_;
  std::string_view rest_;
};

}  // namespace parallax::format
