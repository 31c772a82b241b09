#include "import/otf2/timeline.h"

#include <utility>

namespace parallax::import::otf2 {
namespace {

/// How far down the stack an exit looks for its region.
constexpr std::size_t kMaxCrossing = 64;

}  // namespace

Timeline::Timeline(const Definitions& definitions, ThreadKind kind, ThreadWriter& writer,
                   Oddities& oddities)
    : definitions_(definitions),
      kind_(kind),
      writer_(writer),
      oddities_(oddities),
      rows_(writer),
      on_since_(writer.time()) {}

void Timeline::enter(Nanos time, const RegionInfo& region, const Visit& visit) {
  if (region.is_ignored) return;
  if (call_ != nullptr) {
    ++nested_;
    ++oddities_[Oddity::nested_in_mpi];
    return;
  }
  wake(time);
  if (flush_) catch_up(time);
  if (region.activity == Activity::mpi || visit.is_whole) return begin_call(time, region, visit);

  const bool needs_site = region.activity != Activity::compute && visit.site == kUnknownSite &&
                          definitions_.dialect != Dialect::parallax;
  const Part team{.kind = PartKind::team, .tag = visit.team_size, .comm = visit.team};
  rows_.add({Form::enter, false, region.id, needs_site ? caller() : visit.site, {time, time}},
            {&team, visit.team == 0 ? 0U : 1U});
  oddities_[Oddity::device_call] += region.is_device_call ? 1 : 0;
  // A construct names a place only on a worker, whose stack has no function below it.
  const bool inherits =
      region.as_caller == kUnknownSite || (region.is_openmp && caller() != kUnknownSite);
  stack_.push_back({&region, inherits ? caller() : region.as_caller});
}

void Timeline::leave(Nanos time, const RegionInfo& region) {
  if (region.is_ignored) return;
  if (call_ != nullptr) {
    if (nested_ != 0) {
      --nested_;
      return;
    }
    const bool is_own = call_->id == region.id;
    if (!is_own) {
      ++oddities_[Oddity::crossed_region];
      if (ended_early_.size() < kMaxCrossing) ended_early_.push_back(call_);
    }
    end_call(time);
    if (is_own) return;
  }
  if (flush_) catch_up(time);
  if (stack_.empty() || stack_.back().region->id != region.id) return leave_crossed(time, region);
  pop(time);
}

void Timeline::pop(Nanos time) {
  const bool is_openmp = stack_.back().region->is_openmp;
  stack_.pop_back();
  rows_.add({.form = Form::leave, .span = {time, time}});
  if (is_openmp || kind_ == ThreadKind::device) rest(time);
}

void Timeline::leave_crossed(Nanos time, const RegionInfo& region) {
  const auto early = std::ranges::find(ended_early_, region.id, &RegionInfo::id);
  if (early != ended_early_.end()) {
    ended_early_.erase(early);
    return;
  }
  const auto top = std::span(stack_).last(std::min(stack_.size(), kMaxCrossing));
  if (std::ranges::none_of(top, [&](const Open& open) { return open.region->id == region.id; })) {
    ++oddities_[Oddity::leave_without_enter];
    return;
  }
  for (; stack_.back().region->id != region.id; pop(time)) {
    ++oddities_[Oddity::crossed_region];
    if (ended_early_.size() < kMaxCrossing) ended_early_.push_back(stack_.back().region);
  }
  pop(time);
}

void Timeline::begin_call(Nanos time, const RegionInfo& region, const Visit& visit) {
  if (probe_) judge_probe(region);
  call_ = &region;
  visit_ = visit;
  if (visit.site == kUnknownSite && definitions_.dialect != Dialect::parallax) {
    visit_.site = caller();
  }
  call_begin_ = time;
  parts_.clear();
  questions_ = 0;
  succeeded_ = false;
  ++call_number_;
}

void Timeline::end_call(Nanos time) {
  const RegionInfo& region = *std::exchange(call_, nullptr);
  RowQueue::Row row{Form::call,          false, region.id,         visit_.site,
                    {call_begin_, time}, 1,     time - call_begin_};
  if (flush_ && flush_->begin < time) flush_.reset();  // it lies inside the call
  const bool is_bare = parts_.empty() && !succeeded_;
  if (visit_.polls) {
    row.form = Form::polls;
    row.polls = *visit_.polls;
    row.span.end = std::max(time, visit_.polls_end);
  } else if (is_bare && definitions_.dialect == Dialect::standard) {
    if (region.role == MpiRole::test) row.form = Form::polls;
    if (region.is_poll) {
      row.form = Form::polls;
      probe_ = rows_.next_ticket();
      ++questions_;
      ++oddities_[Oddity::guessed_probe];
    }
  } else if (is_bare && definitions_.dialect == Dialect::eztrace) {
    oddities_[Oddity::bare_exchange] += region.role == MpiRole::send_receive ? 1 : 0;
    oddities_[Oddity::unjudged_poll] += region.role == MpiRole::test || region.is_poll ? 1 : 0;
  }
  if (region.role == MpiRole::send || region.role == MpiRole::send_receive) {
    ++oddities_[Oddity::send_call];
  } else if (region.role == MpiRole::init || region.role == MpiRole::finalize) {
    writer_.note_milestone(region.role, row.span);
  }
  rows_.add(row, parts_, questions_);
}

/// A program that has found a message goes on to receive it, at most asking for its size first.
void Timeline::judge_probe(const RegionInfo& next) {
  if (next.role == MpiRole::other) return;
  RowQueue::Held* probe = rows_.find(*std::exchange(probe_, std::nullopt));
  if (probe == nullptr) return;
  if (next.role == MpiRole::receive || next.role == MpiRole::post) probe->form = Form::call;
  rows_.answered(*probe);
}

void Timeline::add(Nanos time, const Part& part) {
  if (call_ != nullptr) {
    constexpr std::size_t kMaxParts = format::kMaxColumnLength / 2;
    if (parts_.size() == kMaxParts) throw DamagedData("one call has millions of messages");
    return parts_.push_back(part);
  }
  ++oddities_[Oddity::outside_mpi_call];
  rows_.add({Form::call, false, definitions_.made.stray_mpi, caller(), {time, time}}, {&part, 1});
}

void Timeline::start_collective(Nanos time, RequestId request) {
  if (call_ == nullptr) return;
  add(time, {.kind = PartKind::collective, .request = request});
  collectives_[request] = rows_.next_ticket();
  ++questions_;
}

void Timeline::complete_collective(Nanos time, const Part& collective, std::uint64_t received) {
  const Part gets{.kind = PartKind::collective_gets, .bytes = received};
  const RowQueue::Ticket* ticket = find(collectives_, collective.request);
  RowQueue::Held* start = ticket == nullptr ? nullptr : rows_.find(*ticket);
  collectives_.erase(collective.request);
  const Part blank{.kind = PartKind::collective, .request = collective.request};
  if (start == nullptr || std::ranges::count(start->parts, blank) == 0) {
    ++oddities_[Oddity::late_collective];
    Part whole = collective;
    whole.request = kNoRequest;
    add(time, whole);
    if (received != 0 && call_ != nullptr) add(time, gets);
    return;
  }
  const auto place = std::ranges::find(start->parts, blank);
  *place = collective;
  if (received != 0) start->parts.insert(place + 1, gets);
  rows_.answered(*start);
  add(time, {.kind = PartKind::done, .request = collective.request});
}

void Timeline::add_span(RegionId region, Span span, std::span<const Part> parts) {
  rows_.add({Form::call, false, region, caller(), span}, parts);
}

/// Writes a flush, which ends only with the next entry or exit.
void Timeline::catch_up(Nanos time) {
  // The event that filled the buffer is written after the flush, but with the time before it.
  if (flush_ && flush_->begin < time) {
    const Nanos end = std::min(time, flush_->end);
    add_span(definitions_.made.flush, {flush_->begin, end});
    flush_.reset();
  }
}

void Timeline::rest(Nanos time) {
  if (kind_ == ThreadKind::master || is_idle_ || !stack_.empty() || call_ != nullptr ||
      definitions_.dialect == Dialect::parallax) {
    return;
  }
  rows_.add({.form = Form::enter, .region = definitions_.made.idle, .span = {time, time}});
  is_idle_ = true;
}

void Timeline::wake(Nanos time) {
  if (!is_idle_) return;
  rows_.add({.form = Form::leave, .span = {time, time}});
  is_idle_ = false;
}

void Timeline::flush(Span pause) {
  ++oddities_[Oddity::flush];
  flush_ = pause;
}

void Timeline::begin_copy(Nanos time, const Part& transfer) {
  copy_.emplace(time, transfer);
}

void Timeline::end_copy(Nanos time) {
  if (!copy_ || call_ != nullptr) return;
  const auto [begin, transfer] = *std::exchange(copy_, std::nullopt);
  const auto& made = definitions_.made;
  wake(begin);
  add_span(transfer.kind == PartKind::get ? made.copy_in : made.copy_out, {begin, time},
           {&transfer, 1});
  rest(time);
}

void Timeline::switch_off(Nanos time) {
  if (off_since_) return;
  ++oddities_[Oddity::switched_off];
  off_since_ = time;
  const Span on{on_since_, time};
  // Before the first switch there is often only MPI_Init, which may take longer than the rest.
  const Nanos init_end = writer_.state().milestones.init_end;
  const Span useful{std::min(time, std::max(on.begin, init_end)), time};
  if (!longest_on_ || useful.length() >= longest_on_->length()) longest_on_ = useful;
}

void Timeline::switch_on(Nanos time) {
  if (!off_since_) return;
  const Span hole{*std::exchange(off_since_, std::nullopt), time};
  if (call_ == nullptr) rows_.add({.is_hole = true, .span = hole});
  on_since_ = time;
}

void Timeline::finish(Span life) {
  format::ThreadStateRecord& state = writer_.state();
  if (off_since_) {
    switch_on(life.end);
  } else if (longest_on_) {
    const Nanos finalize = state.milestones.finalize_begin;
    const Nanos end = finalize > on_since_ ? finalize : life.end;
    if (end - on_since_ > longest_on_->length()) longest_on_ = {on_since_, life.end};
  }
  if (kind_ == ThreadKind::master) state.kept = longest_on_;
  rows_.flush();
  oddities_[Oddity::never_left] += stack_.size();
  oddities_[Oddity::moved_row] += writer_.moved_rows();
  if (call_ == nullptr) return;
  std::erase_if(
      parts_, [](const Part& part) { return part.kind == PartKind::collective && part.comm == 0; });
  while (writer_.depth() != 0) writer_.leave(call_begin_);  // or its time would count twice
  state.unfinished = {call_->id, visit_.site, call_begin_, parts_};
  state.fate = Fate::last_seen;
}

}  // namespace parallax::import::otf2
