#include "store/zoom/grid.h"

#include "format/archive.h"

namespace parallax::zoom {

using format::put_varint;
using format::take_varint;

Bins Bins::covering(Span span, std::size_t most) {
  const Nanos last = std::max(span.begin, span.end - 1);
  for (int shift = 0;; ++shift) {
    const auto count = static_cast<std::size_t>((last >> shift) - (span.begin >> shift) + 1);
    if (count <= most) return {shift, span.begin >> shift, count};
  }
}

std::uint32_t Grid::slot_of(Key key) {
  // Where each rank has regions of its own, an array of all keys in each grid would be quadratic.
  constexpr Key kSmallKeys = 4096;
  const auto [known, is_new] =
      all_slots_.try_emplace(key_of_ ? key_of_(key) : key, keys_.size() + 1);
  if (is_new) {
    keys_.push_back(known->first);
    cells_.resize(keys_.size() * bins_.count);
  }
  if (key < kSmallKeys) {
    slots_.resize(std::max<std::size_t>(slots_.size(), key + 1));
    slots_[key] = known->second;
  }
  return known->second;
}

void Grid::add(Key key, std::span<const Nanos> times, Nanos factor) {
  Nanos* cell = line(key);
  for (const Nanos time : times) *cell++ += factor * time;
}

// Each key is followed by its times. A 0 is followed by the number of further empty bins.
std::string Grid::encode() const {
  std::string bytes;
  for (std::size_t slot = 0; slot < keys_.size(); ++slot) {
    put_varint(bytes, keys_[slot]);
    const std::span<const Nanos> own = times(slot);
    for (std::size_t bin = 0; bin < own.size();) {
      put_varint(bytes, own[bin]);
      if (own[bin++] != 0) continue;
      const std::size_t from = bin;
      while (bin < own.size() && own[bin] == 0) ++bin;
      put_varint(bytes, bin - from);
    }
  }
  return bytes;
}

void Grid::add_encoded(Bins bins, std::string_view bytes) {
  const int coarser = bins_.shift - bins.shift;
  const std::int64_t first = bins_.first;
  const std::size_t count = bins_.count;
  while (!bytes.empty()) {
    Nanos* cells = line(static_cast<Key>(take_varint(bytes)));
    for (std::int64_t bin = 0; bin < static_cast<std::int64_t>(bins.count); ++bin) {
      const auto time = static_cast<Nanos>(take_varint(bytes));
      const auto own = static_cast<std::size_t>(((bins.first + bin) >> coarser) - first);
      if (time == 0) {
        bin += static_cast<std::int64_t>(take_varint(bytes));
      } else if (own < count) {
        cells[own] += time;
      }
    }
  }
}

}  // namespace parallax::zoom
