#include "format/columns.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <cstring>
#include <utility>

#include "format/wide_vectors.h"

namespace parallax::format {
namespace {

/// Planes this long get a zstd frame, and so an entropy code, of their own.
constexpr std::size_t kOwnFrameLength = 512;
constexpr std::size_t kMaxPlainSize = std::size_t{1} << 29;
constexpr std::size_t kColumnHeaderSize = 5;

bool is_sparse(const char* bytes, std::size_t count) {
  std::uint32_t used = 0;
  for (std::size_t index = 0; index < count; ++index) used += bytes[index] != 0 ? 1 : 0;
  return used < count / 16;
}

/// Making a context runs CPUID, which is slow in a virtual machine, and analyses make a reader for
/// every rank. So each worker keeps the context of its last reader.
auto& spare_context() {
  thread_local std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> spare(nullptr,
                                                                             ZSTD_freeDCtx);
  return spare;
}

std::size_t keep_as_spare(ZSTD_DCtx* context) {
  spare_context().reset(context);
  return 0;
}

PARALLAX_WIDE_VECTORS int byte_width(const std::uint64_t* values, std::size_t count) {
  std::uint64_t used_bits = 0;
  for (std::size_t index = 0; index < count; ++index) used_bits |= values[index];
  return (static_cast<int>(std::bit_width(used_bits)) + 7) / 8;
}

PARALLAX_WIDE_VECTORS void extract_plane(const std::uint64_t* values, std::size_t count, int plane,
                                         char* __restrict bytes) {
  for (std::size_t index = 0; index < count; ++index) {
    bytes[index] = static_cast<char>(values[index] >> (8 * plane));
  }
}

template <class Bits>
PARALLAX_WIDE_VECTORS void insert_plane(const unsigned char* __restrict bytes, std::size_t count,
                                        std::size_t plane, Bits* __restrict values) {
  const Bits keep = plane == 0 ? 0 : ~Bits{0};
  for (std::size_t index = 0; index < count; ++index) {
    values[index] = (values[index] & keep) | Bits{bytes[index]} << (8 * plane);
  }
}

}  // namespace

ColumnWriter::ColumnWriter(Packing packing) : context_(nullptr, ZSTD_freeCCtx) {
  if (packing == Packing::plain) return;
  context_.reset(ZSTD_createCCtx());
  if (!context_) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_literalCompressionMode, 1 /* always */);
}

void ColumnWriter::add_values(std::size_t count, Texture texture) {
  if (count > kMaxColumnLength) throw Error("a chunk holds too many values");
  const std::uint64_t* values = values_.data();
  const int width = byte_width(values, count);

  const auto length = static_cast<std::uint32_t>(count);
  pending_.append(reinterpret_cast<const char*>(&length), sizeof length);
  pending_.push_back(static_cast<char>(width));
  for (int plane = 0; plane < width; ++plane) {
    const bool alone = context_ && count >= kOwnFrameLength;
    if (alone && pending_.size() > kColumnHeaderSize) compress_pending(Texture::repetitive);
    const std::size_t start = pending_.size();
    pending_.resize(start + count);
    char* bytes = pending_.data() + start;
    extract_plane(values, count, plane, bytes);
    if (!alone) continue;
    // The higher bytes of noise are noise too, unless nearly all are 0.
    const bool is_noise = texture == Texture::noisy && (plane == 0 || !is_sparse(bytes, count));
    compress_pending(is_noise ? Texture::noisy : Texture::repetitive);
  }
}

void ColumnWriter::compress_pending(Texture texture) {
  if (pending_.empty()) return;
  // A very negative level all but skips the search for repeats and leaves the Huffman code.
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel,
                         texture == Texture::noisy ? -1000 : 1);
  const std::size_t start = payload_.size();
  payload_.resize(start + ZSTD_compressBound(pending_.size()));
  const std::size_t size =
      ZSTD_compress2(context_.get(), payload_.data() + start, payload_.size() - start,
                     pending_.data(), pending_.size());
  if (ZSTD_isError(size) != 0) throw Error(ZSTD_getErrorName(size));
  payload_.resize(start + size);
  pending_.clear();
}

std::string ColumnWriter::finish() {
  if (!context_) return std::exchange(pending_, {});
  compress_pending(Texture::repetitive);
  std::string payload = payload_;
  payload_.clear();
  return payload;
}

ColumnReader::ColumnReader(Packing packing) : context_(nullptr, keep_as_spare) {
  if (packing == Packing::plain) return;
  context_.reset(spare_context() ? spare_context().release() : ZSTD_createDCtx());
  if (!context_) throw std::bad_alloc();
}

void ColumnReader::open(std::string_view payload) {
  if (!context_) {
    rest_ = payload;
    return;
  }
  const unsigned long long size = ZSTD_findDecompressedSize(payload.data(), payload.size());
  if (size > kMaxPlainSize) throw DamagedData("a chunk has no plausible size");
  if (plain_.size() < size) plain_.resize(size);
  if (ZSTD_decompressDCtx(context_.get(), plain_.data(), size, payload.data(), payload.size()) !=
      size) {
    throw DamagedData("a chunk does not decompress");
  }
  rest_ = {plain_.data(), size};
}

template <class Integer>
void ColumnReader::next(std::vector<Integer>& values) {
  if (rest_.size() < kColumnHeaderSize) throw DamagedData("a chunk lacks a column");
  std::uint32_t length = 0;
  std::memcpy(&length, rest_.data(), sizeof length);
  const std::size_t count = length;
  const std::size_t width = static_cast<unsigned char>(rest_[sizeof length]);
  rest_.remove_prefix(kColumnHeaderSize);
  if (count > kMaxColumnLength || width > sizeof(Integer) || count * width > rest_.size()) {
    throw DamagedData("a column does not fit its chunk");
  }
  using Bits = std::make_unsigned_t<Integer>;
  if (width == 0) values.clear();
  values.resize(count);
  for (std::size_t plane = 0; plane < width; ++plane) {
    insert_plane(reinterpret_cast<const unsigned char*>(rest_.data()), count, plane,
                 reinterpret_cast<Bits*>(values.data()));
    rest_.remove_prefix(count);
  }
}

template void ColumnReader::next(std::vector<std::uint32_t>&);
template void ColumnReader::next(std::vector<std::uint64_t>&);
template void ColumnReader::next(std::vector<std::int64_t>&);

}  // namespace parallax::format
