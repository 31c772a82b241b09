#include "analysis/counter_line.h"

#include <utility>

namespace parallax {
namespace {

using format::Meaning;

constexpr std::array<Meaning, kCounterCount> kMeanings = {Meaning::instructions, Meaning::cycles,
                                                          Meaning::l2_misses};

}  // namespace

CounterAmounts& CounterAmounts::operator+=(const CounterAmounts& other) {
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    amounts[index].count += other.amounts[index].count;
    amounts[index].measured += other.amounts[index].measured;
  }
  return *this;
}

std::optional<std::uint64_t> CounterAmounts::over(Nanos time, Counter counter) const {
  const Amount& amount = (*this)[counter];
  if (amount.measured == 0 || amount.measured < time - time / 20) return std::nullopt;
  return amount.count;
}

bool has_counters(const Run& run) {
  return std::ranges::any_of(run.event_types, [](const EventType& type) {
    return std::ranges::count(kMeanings, type.meaning) != 0;
  });
}

CounterLine::CounterLine(const Run& run, const Thread& thread, ChunkReader& reader)
    : thread_(thread),
      reader_(reader),
      instant_(thread.life.begin),
      previous_instant_(thread.life.begin) {
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    const auto type = std::ranges::find(run.event_types, kMeanings[index], &EventType::meaning);
    if (type != run.event_types.end()) tracks_[index].type = type->id;
    tracks_[index].last_read = thread.life.begin;
  }
}

inline void CounterLine::add(Track& track, const ValueRow& row) {
  if (row.time > instant_) previous_instant_ = std::exchange(instant_, row.time);
  const Span span{track.last_read, row.time};
  if (span.begin == kNever || span.end > span.begin) track.last_read = row.time;
  // Tracers write 0 when they start a counter, and when they come back to it in turn.
  const bool may_rest = &track == &tracks_[static_cast<std::size_t>(Counter::l2_misses)];
  const bool starts = row.value == 0 && (!may_rest || span.begin < previous_instant_);
  const bool garbage = row.value > kMaxReading;
  if (span.end > span.begin && !starts && !garbage)
    track.readings.emplace_back() = {span, row.value};
}

/// Reads on until `track` has a reading. Returns false if there is none, or none nearby.
bool CounterLine::load_for(Track& track) {
  constexpr std::size_t kMaxAhead = 1 << 17;
  while (track.next == track.readings.size()) {
    if (!track.type || next_chunk_ == thread_.values.size()) return false;
    if (std::ranges::any_of(tracks_, [](const Track& other) {
          return other.readings.size() - other.next > kMaxAhead;
        })) {
      track.last_read = kNever;
      return false;
    }
    for (Track& other : tracks_) {
      if (other.next < other.readings.size() / 2) continue;
      other.readings.erase(other.readings.begin(),
                           other.readings.begin() + std::exchange(other.next, 0));
    }
    reader_.read(thread_, thread_.values[next_chunk_++], rows_);
    const auto type_of = [&](std::size_t index) { return tracks_[index].type.value_or(0); };
    const std::array types = {type_of(0), type_of(1), type_of(2)};
    for (const ValueRow& row : rows_) {
      if (row.type != types[0] && row.type != types[1] && row.type != types[2]) continue;
      for (Track& other : tracks_) {
        if (other.type == row.type) add(other, row);
      }
    }
  }
  return true;
}

CounterAmounts::Amount CounterLine::total_at(Track& track, Nanos time) {
  for (; track.next < track.readings.size() || load_for(track); ++track.next) {
    const auto& [span, count] = track.readings[track.next];
    if (time <= span.begin) break;
    if (time < span.end) {
      const Nanos part = time - span.begin;
      const double share = static_cast<double>(part) / static_cast<double>(span.length());
      const auto so_far = static_cast<std::uint64_t>(share * static_cast<double>(count));
      return {track.passed.count + std::min(count, so_far), track.passed.measured + part};
    }
    track.passed.count += count;
    track.passed.measured += span.length();
  }
  return track.passed;
}

CounterAmounts CounterLine::during(Span span) {
  CounterAmounts result;
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    result.amounts[index] = total_at(tracks_[index], span.begin);
  }
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    const CounterAmounts::Amount after = total_at(tracks_[index], span.end);
    CounterAmounts::Amount& amount = result.amounts[index];
    amount = {after.count - amount.count, after.measured - amount.measured};
  }
  return result;
}

}  // namespace parallax
