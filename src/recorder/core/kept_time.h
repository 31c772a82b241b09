// Which parts of a process's timeline go to disk. Any thread may ask, also in a signal handler.
#pragma once

#include <atomic>

#include "format/basics.h"

namespace parallax::recorder {

class KeptTime {
 public:
  explicit KeptTime(bool totals_only) : totals_only_(totals_only) {}

  void limit_to(Span span) {
    begin_ = span.begin;
    end_ = span.end;
  }
  /// Returns whether that changes anything.
  bool pause(Nanos now) {
    Nanos running = kNever;
    return paused_since_.compare_exchange_strong(running, now);
  }
  bool resume() { return paused_since_.exchange(kNever) != kNever; }

  bool totals_only() const { return totals_only_; }
  /// Whether `span` is left out, though something later may be kept.
  bool skips(Span span) const {
    return !totals_only_ && span.begin <= end_ &&
           (span.end < begin_ || span.begin >= paused_since_);
  }
  bool keeps(Span span) const { return !totals_only_ && span.begin <= end_ && !skips(span); }

 private:
  bool totals_only_;
  std::atomic<Nanos> begin_ = 0;
  std::atomic<Nanos> end_ = kNever;
  std::atomic<Nanos> paused_since_ = kNever;
};

}  // namespace parallax::recorder
