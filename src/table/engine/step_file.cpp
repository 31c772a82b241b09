#include "table/engine/step_file.h"

namespace parallax::table {
namespace {

char* put_step(const Step& step, char* out) {
  const auto length = static_cast<std::uint64_t>(span_of(step).length());
  const auto bits = std::bit_cast<std::uint64_t>(step.value);
  const int time_bytes = (static_cast<int>(std::bit_width(length | 1)) + 7) / 8;
  const int value_bytes = 8 - std::countr_zero(bits | std::uint64_t{1} << 63) / 8;
  const std::uint64_t high = bits >> (64 - 8 * value_bytes);
  *out = static_cast<char>(value_bytes << 4 | time_bytes);
  std::memcpy(out + 1, &length, sizeof length);
  std::memcpy(out + 1 + time_bytes, &high, sizeof high);
  return out + 1 + time_bytes + value_bytes;
}

class PlaybackCursor final : public Cursor {
 public:
  PlaybackCursor(const StepFile& file, std::size_t object, Nanos from)
      : playback_(file, object, from) {}

  bool next(Batch& batch) override {
    if (batch.reached() < playback_.step().end) batch.add(playback_.step().end, kUnknown);
    Batch::Writer out(batch, Batch::kUsualSize);
    std::size_t room = Batch::kUsualSize;
    return playback_.advance_while([&room](Step) { return room-- > 0; },
                                   [&out](Nanos, Step step) { out.add(step.end, step.value); });
  }

 private:
  StepFile::Playback playback_;
};

}  // namespace

void StepFile::add(std::size_t object, Cursor& cursor) {
  constexpr std::size_t kExtentSize = 1 << 16;
  Stream& stream = streams_[object];
  std::string bytes;
  std::size_t size = 0;
  Nanos begin = 0;
  // Each object begins to count elsewhere, so that short ones too leave their share of marks.
  std::size_t next_mark = mix(object, 0) % kStepsPerMark;
  Batch batch(end_);
  for (bool goes_on = true; goes_on; batch.restart()) {
    goes_on = cursor.next(batch);
    const bool has_none = size == 0 && stream.extents.empty() && batch.steps().empty();
    if (!goes_on && (has_none || batch.reached() < end_)) batch.close();
    const std::span<const Step> steps = batch.steps();
    for (; next_mark < steps.size(); next_mark += kStepsPerMark) {
      stream.marks.push_back(steps[next_mark].end);
    }
    next_mark -= steps.size();
    bytes.resize(std::max(bytes.size(), size + steps.size() * kLongestStep));
    char* out = bytes.data() + size;
    for (const Step& step : steps) out = put_step(step, out);
    size = out - bytes.data();
    if (size == 0 || (goes_on && size < kExtentSize)) continue;
    const std::lock_guard lock(mutex_);
    stream.extents.push_back({file_.size(), size, std::exchange(begin, batch.reached())});
    std::memcpy(file_.extend(size), bytes.data(), size);
    size = 0;
  }
}

std::size_t StepFile::steps_within(Span span) const {
  std::size_t marks = 0;
  for (const Stream& stream : streams_) {
    marks += std::ranges::upper_bound(stream.marks, span.end) -
             std::ranges::lower_bound(stream.marks, span.begin);
  }
  return marks * kStepsPerMark;
}

CursorPtr StepFile::open(std::size_t object, Nanos from) const {
  return std::make_unique<PlaybackCursor>(*this, object, from);
}

StepFile::Playback::Playback(const StepFile& file, std::size_t object, Nanos from)
    : file_(file), extents_(file.streams_[object].extents) {
  const auto later = std::ranges::lower_bound(extents_, from, {}, &Extent::begin);
  if (later == extents_.begin()) return;
  extents_ = {later - 1, extents_.end()};
  step_.end = extents_.front().begin;
}

bool StepFile::Playback::refill() {
  // All objects' bytes may be in memory at once.
  constexpr std::size_t kInAll = 8 << 20;
  if (extents_.empty()) return false;
  offset_ += next_ - bytes_.data();
  if (offset_ == extents_.front().size) {
    extents_ = extents_.subspan(1);
    offset_ = 0;
    if (extents_.empty()) return false;
  }
  const std::size_t left = extents_.front().size - offset_;
  const std::size_t size =
      std::min(left, std::clamp<std::size_t>(kInAll / file_.streams_.size(), 256, 1 << 15));
  bytes_.resize(size + kLongestStep);
  file_.file_.read(extents_.front().offset + offset_, reinterpret_cast<char*>(bytes_.data()), size);
  next_ = bytes_.data();
  whole_ = next_ + (size == left ? size : size - kLongestStep);
  return true;
}

}  // namespace parallax::table
