#include "format/frame.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstddef>
#include <cstring>

namespace parallax {

std::uint64_t checksum(std::string_view bytes) {
  return bytes.data() == nullptr ? XXH3_64bits("", 0) : XXH3_64bits(bytes.data(), bytes.size());
}

namespace format {
namespace {

std::uint32_t header_checksum(const FrameHeader& header) {
  return static_cast<std::uint32_t>(
      checksum({reinterpret_cast<const char*>(&header), offsetof(FrameHeader, header_checksum)}));
}

}  // namespace

void FrameSequence::append(const Frame& frame, std::string& out) {
  if (frame.payload.size() > kMaxPayload) throw Error("a record is larger than 1 GiB");
  FrameHeader header = frame.header;
  std::memcpy(&header.magic, kMagic.data(), kMagic.size());
  header.back = last_definition_ ? size_ - *last_definition_ : 0;
  header.payload_size = static_cast<std::uint32_t>(frame.payload.size());
  header.payload_checksum = checksum(frame.payload);
  header.header_checksum = header_checksum(header);
  out.append(reinterpret_cast<const char*>(&header), sizeof header).append(frame.payload);
  if (!is_bulk(header.type)) last_definition_ = size_;
  size_ += sizeof header + frame.payload.size();
}

std::optional<FrameHeader> parse_header(std::string_view bytes) {
  FrameHeader header;
  if (bytes.size() < sizeof header || !bytes.starts_with(kMagic)) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.header_checksum != header_checksum(header)) return std::nullopt;
  return header;
}

}  // namespace format
}  // namespace parallax
