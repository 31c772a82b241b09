// One thread's state as time goes on. Of states that overlap, the later one counts.
#pragma once

#include "foreign/extrae.h"
#include "import/paraver/records.h"
#include "import/paraver/side_track.h"

namespace parallax::import::paraver {

class StateLine {
 public:
  StateLine(const Records& records, RunWriter& writer, std::uint32_t thread, Tally& tally)
      : rows_(records.states, thread), track_(writer, thread), tally_(tally) {}

  /// Idle where the trace gives none.
  std::int64_t state() const { return current_.state; }
  bool in_gap() const { return current_.end == kNever; }
  Nanos since() const { return current_.time; }
  Nanos next_change() const { return std::min(current_.end, rows_.time()); }

  /// `now` is at most `next_change()`.
  void advance(Nanos now) {
    if (current_.end <= now) {
      current_ = covered_.end > now ? Stretch{now, covered_.end, covered_.state} : Stretch{now};
    }
    for (; rows_.time() == now; rows_.advance()) begin(rows_.row());
  }

  void finish(Nanos end) {
    if (in_gap() && since() != 0 && since() < end) tally_.add(Oddity::gap);
    for (; !rows_.done(); rows_.advance()) track_.add(rows_.row());
    track_.flush();
  }

 private:
  struct Stretch {
    Nanos time = 0;
    Nanos end = kNever;  ///< kNever in a gap
    std::int64_t state = extrae::kIdle;
  };

  void begin(const StateRow& row) {
    track_.add(row);
    if (row.duration < 0) tally_.add(Oddity::backward_state);
    if (row.duration <= 0) return;
    if (!in_gap()) {
      tally_.add(Oddity::overlapping_state);
      if (current_.end > covered_.end) covered_ = current_;
    } else if (current_.time < row.time) {
      tally_.add(Oddity::gap);
    }
    if (row.state == extrae::kTracingDisabled) tally_.add(Oddity::tracing_disabled);
    current_ = {row.time, row.time + row.duration, row.state};
  }

  Spill<StateRow>::Reader rows_;
  SideTrack<StateRow> track_;
  Tally& tally_;
  Stretch current_;
  Stretch covered_{.end = 0};  ///< a state that goes on when the one inside it ends
};

}  // namespace parallax::import::paraver
