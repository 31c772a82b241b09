#include "import/otf2/row_queue.h"

namespace parallax::import::otf2 {

RowQueue::Held* RowQueue::find(Ticket ticket) {
  return ticket >= first_ && ticket < next_ticket() ? &held_[ticket - first_] : nullptr;
}

void RowQueue::answered(Held& row) {
  --row.questions;
  while (!held_.empty() && held_.front().questions == 0) write_first();
}

void RowQueue::flush() {
  while (!held_.empty()) write_first();
}

void RowQueue::hold(const Row& row, std::span<const Part> parts, std::uint32_t questions) {
  constexpr std::size_t kMaxHeld = 1 << 18;  // about 30 MiB
  // A long spin on one request must not fill the queue.
  if (!held_.empty() && questions == 0 && row.form == Form::polls && parts.empty()) {
    Held& last = held_.back();
    if (last.form == Form::polls && last.questions == 0 && last.region == row.region &&
        last.site == row.site) {
      last.span.end = row.span.end;
      last.polls += row.polls;
      last.inside += row.inside;
      return;
    }
  }
  held_.push_back({row, {parts.begin(), parts.end()}, questions});
  if (held_.size() < kMaxHeld) return;
  held_.front().questions = 1;
  answered(held_.front());
}

void RowQueue::write_first() {
  Held& row = held_.front();
  std::erase_if(row.parts, [](const Part& part) {
    return part.kind == PartKind::collective && part.comm == 0;
  });
  write(row, row.parts);
  held_.pop_front();
  ++first_;
}

void RowQueue::write(const Row& row, std::span<const Part> parts) {
  if (row.is_hole) return writer_.skip(row.span);
  switch (row.form) {
    case Form::call:
      return writer_.call(row.region, row.site, row.span, parts);
    case Form::polls:
      return writer_.polls(row.region, row.site, row.span, row.polls, row.inside, parts);
    case Form::enter:
      return writer_.enter(row.region, row.site, row.span.begin, parts);
    case Form::leave:
      return writer_.leave(row.span.begin);
  }
}

}  // namespace parallax::import::otf2
