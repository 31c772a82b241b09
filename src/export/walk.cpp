#include "export/walk.h"

#include "format/totals.h"

namespace parallax::exporting {

CallWalk::CallWalk(const Selection& selection, const Thread& thread, ChunkReader& reader,
                   const LooseEnds* loose_ends)
    : selection_(selection), thread_(thread), reader_(reader), loose_ends_(loose_ends) {
  if (loose_ends != nullptr) cuts_ = loose_ends->of(thread);
  while (next_chunk_ < thread.calls.size() &&
         thread.calls[next_chunk_].span.end < selection.window().begin) {
    ++next_chunk_;
  }
}

const Step* CallWalk::next() {
  while (next_queued_ == queued_.size() && row_ == rows_) {
    if (!refill()) return nullptr;
  }
  if (next_queued_ < queued_.size()) return &queued_[next_queued_++];

  const std::size_t row = row_++;
  const Op& op = chunk_.ops[chunk_.op[row]];
  const Span whole{chunk_.begin[row], chunk_.end[row]};
  step_ = {static_cast<Step::Kind>(op.form), op.region, op.site, selection_.clip(whole),
           chunk_.parts_of(op)};
  static_assert(static_cast<Step::Kind>(Form::leave) == Step::Kind::leave);
  if (op.form == Form::polls) {
    const format::OpUse use = format::clip(chunk_.polls[next_polls_++], whole, selection_.window());
    step_.polls = use.count;
    step_.inside = std::min(use.time, step_.span.length());
  } else if (op.form == Form::enter) {
    stack_.push_back({op.region, op.site});
  } else if (op.form == Form::leave) {
    if (stack_.empty()) {
      step_.kind = Step::Kind::call;  // a stored exit without an entry still carries its parts
    } else {
      step_.region = stack_.back().region;
      stack_.pop_back();
    }
  }
  if (loose_ends_ != nullptr && !step_.parts.empty()) cut_parts();
  return &step_;
}

void CallWalk::cut_parts() {
  if (cuts_.empty() && selection_.has_all_ranks()) return;
  parts_.clear();
  bool has_collective = true;
  for (Part part : step_.parts) {
    LooseEnds::Cut cut;
    while (!cuts_.empty() && cuts_.front().part == part_number_) {
      cut = cuts_.front();
      cuts_ = cuts_.subspan(1);
    }
    ++part_number_;
    const bool follows = part.kind == PartKind::collective_gets || part.kind == PartKind::neighbour;
    const bool stays = loose_ends_->mend(part, cut) && (has_collective || !follows);
    if (part.kind == PartKind::collective) has_collective = stays;
    if (stays) parts_.push_back(part);
  }
  step_.parts = parts_;
}

bool CallWalk::refill() {
  if (has_ended_) return false;
  queued_.clear();
  next_queued_ = 0;
  const Span window = selection_.window();
  const bool has_chunk =
      next_chunk_ < thread_.calls.size() && thread_.calls[next_chunk_].span.begin <= window.end;
  for (; next_hole_ < thread_.holes.size(); ++next_hole_) {
    const Span hole = thread_.holes[next_hole_];
    if (has_chunk && hole.end > thread_.calls[next_chunk_].span.begin) break;
    if (window.overlap(hole) == 0) continue;
    queued_.push_back({.kind = Step::Kind::hole, .span = selection_.clip(hole)});
  }
  has_chunk ? load_chunk() : queue_ending();
  return true;
}

void CallWalk::load_chunk() {
  reader_.read(thread_, thread_.calls[next_chunk_++], chunk_);
  const Span window = selection_.window();
  rows_ = std::ranges::upper_bound(chunk_.begin, window.end) - chunk_.begin.begin();
  next_polls_ = 0;
  std::vector<CallChunk::OpenRegion> open = chunk_.open;
  for (row_ = 0; row_ < rows_ && chunk_.end[row_] < window.begin; ++row_) {
    const Op& op = chunk_.ops[chunk_.op[row_]];
    if (op.form == Form::polls) ++next_polls_;
    if (op.form == Form::enter) open.push_back({op.region, op.site});
    if (op.form == Form::leave && !open.empty()) open.pop_back();
  }
  adopt_stack(open, selection_.clip(chunk_.span).begin);
}

/// The stack differs from the one walked so far at the window's start, and may after a hole.
void CallWalk::adopt_stack(const std::vector<CallChunk::OpenRegion>& open, Nanos time) {
  const std::size_t shared = std::ranges::mismatch(stack_, open).in1 - stack_.begin();
  for (; stack_.size() > shared; stack_.pop_back()) {
    queued_.push_back({Step::Kind::leave, stack_.back().region, stack_.back().site, {time, time}});
  }
  for (const CallChunk::OpenRegion& region : std::span(open).subspan(shared)) {
    queued_.push_back({Step::Kind::enter, region.region, region.site, {time, time}});
    stack_.push_back(region);
  }
}

void CallWalk::queue_ending() {
  has_ended_ = true;
  const Span life = selection_.clip(thread_.life);
  const std::optional<UnfinishedCall>& call = thread_.unfinished;
  if (call && selection_.window().touches({call->begin, thread_.life.end})) {
    // After a periodic save there is a hole, in which the thread may have left the call.
    const Nanos known =
        queued_.empty() ? selection_.clip(chunk_.span).end : queued_.back().span.end;
    const Span span{std::clamp(std::max(call->begin, known), life.begin, life.end), life.end};
    if (selection_.fate(thread_) == Fate::ended && thread_.fate != Fate::ended) {
      queued_.push_back({Step::Kind::call, call->region, call->site, span});
    } else {
      parts_ = call->parts;
      if (loose_ends_ != nullptr) {
        std::erase_if(parts_, [this](Part& part) { return !loose_ends_->mend(part, {}); });
      }
      queued_.push_back({Step::Kind::unfinished, call->region, call->site, span, parts_});
    }
  }
  adopt_stack({}, life.end);
}

template <class Row>
TableWalk<Row>::TableWalk(const Selection& selection, const Thread& thread, ChunkReader& reader)
    : selection_(selection), thread_(thread), reader_(reader) {
  constexpr bool kIsState = std::is_same_v<Row, StateRow>;
  const Span window = selection.window();
  for (const ChunkRef& chunk : kIsState                        ? thread.states
                               : std::is_same_v<Row, ValueRow> ? thread.values
                                                               : thread.messages) {
    // A chunk's span holds only the starts of its states.
    if (chunk.span.begin <= window.end && (kIsState || chunk.span.end >= window.begin)) {
      unread_.push_back(&chunk);
    }
  }
  std::ranges::stable_sort(unread_, {}, [](const ChunkRef* chunk) { return chunk->span.begin; });
  std::ranges::reverse(unread_);
}

template <class Row>
bool TableWalk<Row>::refill() {
  const Span window = selection_.window();
  rows_.erase(rows_.begin(), rows_.begin() + next_);
  next_ = ready_ = 0;
  std::vector<Row> chunk;
  while (ready_ == 0 && !unread_.empty()) {
    reader_.read(thread_, *unread_.back(), chunk);
    unread_.pop_back();
    for (Row& row : chunk) {
      if constexpr (std::is_same_v<Row, StateRow>) {
        const Span span{row.time, row.time + std::clamp<Nanos>(row.duration, 0, kMaxTime)};
        if (!selection_.has_all_time() && window.touches(span) && !window.contains(span)) {
          row = {selection_.clip(span).begin, window.overlap(span), row.state};
        }
      }
      if (selection_.has_all_time() || window.contains({row.time, row.time})) rows_.push_back(row);
    }
    if (!std::ranges::is_sorted(rows_, {}, &Row::time))
      std::ranges::stable_sort(rows_, {}, &Row::time);
    const Nanos limit = unread_.empty() ? kNever : unread_.back()->span.begin;
    ready_ = std::ranges::upper_bound(rows_, limit, {}, &Row::time) - rows_.begin();
  }
  return ready_ != 0;
}

template class TableWalk<StateRow>;
template class TableWalk<ValueRow>;
template class TableWalk<MessageRow>;

}  // namespace parallax::exporting
