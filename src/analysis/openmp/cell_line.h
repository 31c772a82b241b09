// Tells in which stretches between MPI calls a span of a thread's time lies.
#pragma once

#include "analysis/diagnosis/code_map.h"

namespace parallax::openmp {

class CellLine {
 public:
  CellLine(const Run& run, std::uint32_t thread, const diagnosis::CodeMap& map)
      : map_(map), slices_(run), calls_(run, thread, kMaxTime, slices_), cell_(thread) {
    advance();
  }

  /// Each span starts at or after the end of the one before.
  void move_to(Span span) {
    overlaps_.clear();
    whole_ = 0;
    for (; cell_; advance()) {
      const match::Call& call = calls_.call();
      if (const Nanos overlap = span.overlap({call.span.begin - call.gap, call.span.begin})) {
        const auto known = std::ranges::find(overlaps_, *cell_, &Overlap::cell);
        (known == overlaps_.end() ? overlaps_.emplace_back(Overlap{*cell_}) : *known).time +=
            overlap;
        whole_ += overlap;
      }
      if (call.span.begin >= span.end) break;
    }
  }

  /// Shares `amount` among the cells of the latest span.
  void charge(Nanos amount, std::map<diagnosis::CellId, Nanos>& cells) const {
    for (const auto [cell, time] : overlaps_)
      cells[cell] += static_cast<Nanos>(static_cast<double>(amount) * ratio(time, whole_));
  }

 private:
  struct Overlap {
    diagnosis::CellId cell = 0;
    Nanos time = 0;
  };
  void advance() { cell_ = calls_.next() ? map_.find(*cell_, calls_.call()) : std::nullopt; }

  const diagnosis::CodeMap& map_;
  match::SliceReader slices_;
  match::ThreadCalls calls_;
  std::optional<diagnosis::CellId> cell_;
  std::vector<Overlap> overlaps_;
  Nanos whole_ = 0;
};

}  // namespace parallax::openmp
