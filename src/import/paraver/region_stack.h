// The regions that a thread's events have opened. Those of different kinds need not nest: one that
// ends while a later one is open stays until that has ended too.
#pragma once

#include <utility>

#include "import/paraver/oddities.h"
#include "import/paraver/vocabulary.h"

namespace parallax::import::paraver {

class RegionStack {
 public:
  explicit RegionStack(Tally& tally) : tally_(tally) {}

  bool empty() const { return entries_.empty(); }
  /// Whether time counts as useful here.
  bool computes() const { return empty() || entries_.back().region.activity == Activity::compute; }
  bool has(RegionKind kind) const { return innermost_[static_cast<std::size_t>(kind)] != 0; }

  void open(RegionKind kind, const NamedRegion& region) {
    constexpr std::size_t kMaxDepth = 4096;
    std::size_t& innermost = innermost_[static_cast<std::size_t>(kind)];
    if (innermost != 0) {
      Entry& outer = entries_[innermost - 1];
      // Extrae names a parallel function once more when its loop begins.
      const bool again = kind == RegionKind::parallel_function && innermost == entries_.size() &&
                         outer.region.region == region.region;
      if (again || entries_.size() >= kMaxDepth) {
        if (!again) tally_.add(Oddity::too_deep);
        ++outer.depth;
        return;
      }
    }
    entries_.push_back({region, 1, innermost});
    innermost = entries_.size();
  }

  void close(RegionKind kind) {
    std::size_t& innermost = innermost_[static_cast<std::size_t>(kind)];
    if (innermost == 0) return;
    Entry& entry = entries_[innermost - 1];
    if (--entry.depth == 0) innermost = entry.outer;
    while (!empty() && entries_.back().depth == 0) entries_.pop_back();
    written_ = std::min(written_, entries_.size());
  }

  bool differs_from(const ThreadWriter& writer) const {
    return written_ != entries_.size() || written_ != writer.depth();
  }

  /// Leaves and enters regions until the writer has the same ones open.
  void write(ThreadWriter& writer, Nanos time, std::span<const Part> parts) {
    while (writer.depth() > written_) writer.leave(time, std::exchange(parts, {}));
    for (; written_ < entries_.size(); ++written_) {
      const NamedRegion& region = entries_[written_].region;
      writer.enter(region.region, region.site, time, std::exchange(parts, {}));
    }
  }

  std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    NamedRegion region;
    std::uint64_t depth = 0;  ///< how many ends it takes to close it
    std::size_t outer = 0;    ///< the next one of its kind, as in `innermost_`
  };

  Tally& tally_;
  std::vector<Entry> entries_;
  /// For each kind, the place of its innermost entry, from 1.
  std::array<std::size_t, static_cast<std::size_t>(RegionKind::count_)> innermost_{};
  std::size_t written_ = 0;
};

}  // namespace parallax::import::paraver
