#include "store/match/thread_calls.h"

#include <utility>

#include "store/crew/shares.h"
#include "store/match/call_feed.h"
#include "store/pauses.h"

namespace parallax::match {
namespace {

/// A loop that comes back to its poll sooner than this does nothing but wait.
constexpr Nanos kSpinGap = 500;

/// True of a call that has no parts.
bool only_polls(const Region& region) {
  return region.role == MpiRole::test || region.role == MpiRole::probe;
}

/// Messages can be paired after a part that was left out only if that part's were counted.
Nanos timeline_start(const Run& run, const Thread& thread) {
  return thread.skipped.complete ? store::kept_start(run, thread) : thread.life.begin;
}

}  // namespace

Span intact_span(const Run& run, Rank rank) {
  Span span{-kMaxTime, kMaxTime};
  for (const Thread& thread : run.threads_of(rank)) {
    const Nanos start = timeline_start(run, thread);
    for (const Span hole : thread.holes) {
      if (hole.end <= start) {
        span.begin = std::max(span.begin, hole.end);
      } else {
        span.end = std::min(span.end, hole.begin);
      }
    }
  }
  return span;
}

bool may_call(const Thread& thread) {
  return thread.is_cpu || thread.stands_by;
}

ThreadCalls::ThreadCalls(const Run& run, std::uint32_t thread, Nanos horizon, SliceReader& reader)
    : run_(&run),
      thread_(&run.threads[thread]),
      reader_(&reader),
      horizon_(horizon),
      time_(timeline_start(run, *thread_)) {
  chunk_ = std::ranges::lower_bound(thread_->calls, time_, {},
                                    [](const ChunkRef& chunk) { return chunk.span.begin; }) -
           thread_->calls.begin();
  call_.thread = thread;
  call_.span = {time_, time_};
}

void ThreadCalls::feed_from(CallFeed& feed) {
  fed_ = std::make_shared<FedCalls>(feed, call_.thread);
}

[[gnu::noinline]] bool ThreadCalls::load() {
  while (chunk_ < thread_->calls.size()) {
    const bool ends_chunk = reader_->read(*thread_, thread_->calls[chunk_], bookmark_, slice_);
    if (!std::exchange(started_, true)) {
      for (const CallChunk::OpenRegion& open : slice_.open) open_.push_back(open.region);
    }
    chunk_ += ends_chunk ? 1 : 0;
    row_ = polls_ = 0;
    if (slice_.rows() != 0) return true;
  }
  return false;
}

inline void ThreadCalls::pass_time(Nanos until) {
  if (!open_.empty()) fold_call({.region = open_.back()}, {time_, until});
  time_ = until;
}

void ThreadCalls::fold_call(const Op& op, Span span) {
  const Activity activity = run_->regions[op.region].activity;
  if (activity == Activity::mpi) {
    call_.library += span.length();
  } else if (activity >= Activity::recorder) {
    call_.overhead += span.length();
  } else if (activity == Activity::compute && span.length() > longest_stretch_) {
    longest_stretch_ = span.length();
    call_.busiest = op.region;
  }
}

void ThreadCalls::fold_polls(Span span, std::uint64_t count, Nanos inside) {
  const bool spins = static_cast<std::uint64_t>(span.length() - inside) / kSpinGap < count;
  call_.polling += spins ? span.length() : inside;
  last_poll_end_ = span.end;
}

/// Gathers the parts of an MPI call that has rows inside it, and returns its end.
[[gnu::noinline]] Nanos ThreadCalls::read_nested(const Op& enter) {
  const std::span<const Part> first = slice_.parts_of(enter);
  gathered_.assign(first.begin(), first.end());
  Nanos end = time_;
  for (std::size_t depth = 1; depth != 0 && has_row(); ++row_) {
    const Op& op = slice_.ops[slice_.op[row_]];
    const std::span<const Part> parts = slice_.parts_of(op);
    gathered_.insert(gathered_.end(), parts.begin(), parts.end());
    depth += op.form == Form::enter ? 1 : 0;
    depth -= op.form == Form::leave ? 1 : 0;
    polls_ += op.form == Form::polls ? 1 : 0;
    end = std::max(end, slice_.end[row_]);
  }
  parts_ = gathered_;
  return end;
}

inline bool ThreadCalls::yield(RegionId region, SiteId site, Span span) {
  call_.gap = span.begin - call_.span.end;
  if (call_.polling != 0)
    call_.polling = std::min(call_.polling, call_.gap - call_.library - call_.overhead);
  call_.span = span;
  call_.region = region;
  call_.site = site;
  call_.caller = open_.empty() ? kNoRegion : open_.back();
  last_poll_end_ = -kMaxTime;
  return true;
}

[[gnu::noinline]] bool ThreadCalls::finish() {
  ended_ = true;
  const std::optional<UnfinishedCall>& last = thread_->unfinished;
  call_.unfinished = last && run_->regions[last->region].activity == Activity::mpi &&
                     last->begin <= horizon_ && thread_->life.end <= horizon_;
  if (!call_.unfinished && thread_->number != 0) return false;
  pass_time(
      std::max(time_, call_.unfinished ? last->begin : std::min(thread_->life.end, horizon_)));
  parts_ = call_.unfinished ? std::span<const Part>(last->parts) : std::span<const Part>();
  return call_.unfinished ? yield(last->region, last->site, {time_, time_})
                          : yield(kNoRegion, kUnknownSite, {time_, time_});
}

bool ThreadCalls::next() {
  if (fed_) return fed_->next(call_, parts_);
  if (ended_) return false;
  call_.polling = call_.library = call_.overhead = longest_stretch_ = 0;
  call_.busiest = kNoRegion;
  while (has_row() && slice_.begin[row_] <= horizon_) {
    const Op& op = slice_.ops[slice_.op[row_]];
    Span span{slice_.begin[row_], slice_.end[row_]};
    if (span.begin < time_) [[unlikely]]
      span = {time_, std::max(time_, span.end)};
    // Ranks take short turns, which makes too many streams for the processor to foresee.
    if (const std::size_t ahead = ++row_ + 16; ahead % 8 == 0 && ahead < slice_.rows()) {
      __builtin_prefetch(&slice_.begin[ahead]);
      __builtin_prefetch(&slice_.end[ahead]);
      __builtin_prefetch(&slice_.op[ahead]);
    }
    pass_time(span.begin);
    parts_ = slice_.parts_of(op);
    const Form form = op.form;
    if (form == Form::call && op.part_count != 0 && parts_.front().kind != PartKind::team) {
      time_ = span.end;
      return yield(op.region, op.site, span);
    }
    const Region& region = run_->regions[op.region];
    const bool is_mpi = region.activity == Activity::mpi;
    if (form == Form::enter && is_mpi) {
      // Reading on may replace the slice, and the op with it.
      const Op outer = op;
      time_ = span.end = read_nested(outer);
      if (!parts_.empty() || (region.role != MpiRole::other && !only_polls(region)))
        return yield(outer.region, outer.site, span);
      (only_polls(region) ? call_.polling : call_.library) += span.length();
      continue;
    }
    time_ = span.end;
    if (form == Form::enter) open_.push_back(op.region);
    if (form == Form::leave && !open_.empty()) open_.pop_back();
    if (form != Form::polls && !parts_.empty() && parts_.front().kind != PartKind::team)
      return yield(op.region, op.site, span);

    if (form == Form::polls || only_polls(region)) {
      if (span.begin - last_poll_end_ < kSpinGap) call_.polling += span.begin - last_poll_end_;
      const CallChunk::Polls polls =
          form == Form::polls ? slice_.polls[polls_++] : CallChunk::Polls{0, 1, span.length()};
      fold_polls(span, polls.count, std::min(polls.inside, span.length()));
    } else if (form == Form::call && is_mpi && region.role != MpiRole::other) {
      return yield(op.region, op.site, span);
    } else if (form == Form::call) {
      fold_call(op, span);
    }
  }
  return finish();
}

CallSource::CallSource(const Run& run) : run_(run), slices_(run, run.threads.size()) {
  if (run.crew != nullptr) feed_ = std::make_shared<CallFeed>(run);
}

ThreadCalls CallSource::open(std::uint32_t thread, Nanos horizon) {
  ThreadCalls calls(run_, thread, horizon, slices_);
  if (crew::reader_of(run_, run_.threads[thread]) != 0) calls.feed_from(*feed_);
  return calls;
}

RankCalls::RankCalls(const Run& run, Rank rank, CallSource& source) {
  const Nanos horizon = intact_span(run, rank).end;
  for (const Thread& thread : run.threads_of(rank)) {
    if (!may_call(thread)) continue;
    ThreadCalls calls = source.open(run.processes[rank].first_thread + thread.number, horizon);
    if (calls.next()) threads_.push_back({std::move(calls)});
  }
  choose();
}

[[gnu::noinline]] void RankCalls::drop_current() {
  threads_.erase(threads_.begin() + (current_ - threads_.data()));
  choose();
}

[[gnu::noinline]] void RankCalls::choose() {
  // At equal times exits come first: a request exists once the call that made it has returned.
  const auto order = [](const Cursor& cursor) { return std::pair(cursor.time(), !cursor.inside); };
  current_ = threads_.empty() ? nullptr : &*std::ranges::min_element(threads_, {}, order);
  threaded_ = threads_.size() > 1;
}

}  // namespace parallax::match
