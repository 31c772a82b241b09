#include "recorder/core/thread_log.h"

#include <utility>

#include "recorder/core/shield.h"
#include "recorder/sampling/thread_probe.h"

namespace parallax::recorder {
namespace {

using format::LiveBuffer;
using format::LiveRow;

/// Folding hides when each poll happened, so a fold is kept short enough for any window.
constexpr double kFoldNanos = 10e6;
constexpr std::uint32_t kMaxSitesInFold = 32;
/// A shorter pause between two failed polls is the loop and the recorder, and no work.
constexpr double kSpinGapNanos = 100;

}  // namespace

ThreadLog::ThreadLog(RecordedProcess& process, std::uint32_t thread, Nanos begin)
    : process_(process),
      store_(process, thread, begin),
      live_(store_.buffer()),
      sites_(process.definitions) {
  fold_length_ = static_cast<Ticks>(kFoldNanos / nanos_per_tick());
  spin_gap_ = static_cast<Ticks>(kSpinGapNanos / nanos_per_tick());
  process.definitions.define_region(kWritingRegion);
  parts_end_ = live_.parts.data() + live_.parts.size();
  aim_at_free_op();
}

void ThreadLog::aim_at_free_op() {
  op_ = live_.ops.data() + op_count_;
  first_part_ = next_part_ = live_.parts.data() + part_count_;
}

void ThreadLog::commit() noexcept {
  commit_inline();
}

void ThreadLog::commit_failed_poll() noexcept {
  const Ticks end = ticks();
  const Ticks begin =
      begin_ - last_poll_end_ < spin_gap_ && fold_until_ != 0 ? last_poll_end_ : begin_;
  last_poll_end_ = end;
  if (end >= fold_until_ || rows() - fold_first_ > kMaxSitesInFold) {
    fold_first_ = rows();
    fold_until_ = end + fold_length_;
  }
  // A thread that moves to another core can see the counter a few ticks behind.
  const Ticks inside = end > begin ? end - begin : 0;
  for (std::uint32_t index = fold_first_; index < rows(); ++index) {
    LiveRow& row = live_.rows[index];
    const Op& op = live_.ops[row.op];
    if (op.site != op_->site || op.region != op_->region) continue;
    format::store_shared(row.end, end);
    format::store_shared(row.inside, row.inside + inside);
    add_poll(row);
    return leave_call(end);
  }
  clear_parts();
  op_->form = Form::polls;
  append({begin, end, inside, 1, intern()});
  leave_call(end);
}

[[gnu::always_inline]] inline void ThreadLog::begin_row(RegionId region, SiteId site, Form form) {
  busy_ = true;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  start_op(region, site, form);
}

[[gnu::always_inline]] inline void ThreadLog::end_row(std::optional<Ticks> begin,
                                                      std::uint32_t polls) {
  const std::uint32_t op = intern();
  latest_ = ticks();
  fold_until_ = visit_begin_ = 0;
  epoch_ += polls == 0 ? 1 : 0;
  append({begin.value_or(latest_), latest_, 0, polls, op});
  live_.open_since.store(0, std::memory_order_release);
  if (latest_ >= due_) [[unlikely]] {
    tend(latest_);
  }
  std::atomic_signal_fence(std::memory_order_seq_cst);
  busy_ = false;
}

Depth ThreadLog::enter(RegionId region, SiteId site) noexcept {
  if (depth_ == open_.size() || has_given_up()) return kNotEntered;
  begin_row(region, site, Form::enter);
  open_[depth_++] = region;
  end_row();
  return depth_ - 1;
}

Depth ThreadLog::enter_team(RegionId region, SiteId site, CommKey team,
                            std::int32_t size) noexcept {
  if (depth_ == open_.size()) return kNotEntered;
  begin_row(region, site, Form::enter);
  add({.kind = PartKind::team, .tag = size, .comm = team});
  open_[depth_++] = region;
  end_row();
  return depth_ - 1;
}

void ThreadLog::leave_to(Depth depth) noexcept {
  if (depth_ <= depth) return;
  // An MPI call that is still open was left by a longjmp or by the thread's end.
  frame_ = nullptr;
  while (depth_ > depth && !has_given_up()) {
    begin_row(open_[depth_ - 1], kUnknownSite, Form::leave);
    --depth_;
    end_row();
  }
}

void ThreadLog::end_visit(RegionId region, SiteId site) noexcept {
  if (has_given_up()) return;
  begin_row(region, site, Form::call);
  end_row(visit_begin_ == 0 ? std::nullopt : std::optional(visit_begin_));
}

void ThreadLog::start_tally(RegionId region, Tally& tally) noexcept {
  // A full tally has already counted this visit.
  const bool is_full = tally.epoch == epoch_;
  tally = {is_full ? 0 : epoch_, rows()};
  if (is_full) return;
  begin_row(region, kUnknownSite, Form::polls);
  end_row({}, 1);
}

bool ThreadLog::is_full() const {
  return rows() == LiveBuffer::kMaxRows || op_count_ == LiveBuffer::kMaxOps ||
         part_count_ > LiveBuffer::kMaxParts - kAssuredParts;
}

void ThreadLog::tend(Ticks now) noexcept {
  if (now >= reading_due_) read_counters(activity_before_latest_row());
  if (is_full() || store_.probe().should_write()) {
    flush();
    note_writing(now);
  } else if (now >= rate_due_) {
    shielded([this] { store_.refresh_rate(); });
  }
  // The rate's error shrinks with the process's age, so measure it each time the age has doubled.
  if (now >= rate_due_) rate_due_ = now + (now - clock_origin().tick);
  due_ = std::min(rate_due_, reading_due_);
}

Activity ThreadLog::activity_before_latest_row() const {
  const Op& op = live_.ops[live_.rows[rows() - 1].op];
  if (op.form != Form::enter) return activity_of(op.region);
  return depth_ < 2 ? Activity::compute : activity_of(open_[depth_ - 2]);
}

void ThreadLog::read_counters(Activity ended) noexcept {
  const Nanos delay = store_.probe().read_at_edge(ended);
  reading_due_ = ~Ticks{0};
  read_within(delay);
}

void ThreadLog::read_within(Nanos delay) noexcept {
  const QuietArithmetic quiet;
  const auto wait = static_cast<double>(std::max<Nanos>(0, delay)) / nanos_per_tick();
  reading_due_ = std::min(reading_due_, ticks() + static_cast<Ticks>(wait));
  due_ = store_.probe().should_write() ? 0 : std::min(due_, reading_due_);
}

format::LiveView ThreadLog::buffered() const {
  return {std::span(live_.rows).first(rows()), live_.ops, live_.parts};
}

void ThreadLog::retire(const format::LiveView& rows) {
  if (!rows.rows.empty()) store_.retire(rows);
  progress_ = live_.progress.load(std::memory_order_relaxed);
  op_count_ = 0;
  part_count_ = 0;
  aim_at_free_op();
  fold_until_ = 0;
  ++epoch_;
  dictionary_.clear();
}

void ThreadLog::flush() noexcept {
  if (!shielded([this] { retire(buffered()); })) give_up();
}

void ThreadLog::note_writing(Ticks begin) {
  if (has_given_up()) return;
  start_op(kWritingRegion, kUnknownSite, Form::call);
  append({begin, ticks(), 0, 0, intern()});
  // A thread that takes over a row also takes over its buffer, and the next call expects room.
  if (is_full()) flush();
}

/// A call with more parts than the buffer has room for becomes a chunk of its own.
void ThreadLog::commit_oversized() noexcept {
  const LiveRow row{begin_, ticks(), 0, 0, 0};
  live_.open_since.store(0, std::memory_order_release);
  const bool written = shielded([&] {
    std::vector<Part> all = std::exchange(overflow_, {});
    all.insert(all.begin(), parts().begin(), parts().end());
    const Op op{op_->region, op_->site, 0, static_cast<std::uint32_t>(all.size())};
    retire(buffered());
    retire({{&row, 1}, {&op, 1}, all});
  });
  if (!written) give_up();
  note_writing(row.end);
  frame_ = nullptr;
}

void ThreadLog::give_up() noexcept {
  live_.open_since.store(0, std::memory_order_release);
  live_.fate = format::Fate::running;
  live_.stop = format::Stop::recorder_failed;
}

std::uint32_t ThreadLog::measure_call_cost(RegionId region) {
  constexpr int kCalls = 32;
  const Ticks due = std::exchange(due_, ~Ticks{0});
  Ticks best = ~Ticks{0};
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Ticks start = ticks();
    for (int call = 0; call < kCalls; ++call) {
      begin_ = ticks();
      start_op(region, kUnknownSite, Form::call);
      add({});
      commit();
    }
    best = std::min(best, ticks() - start);
    live_.progress.store(0, std::memory_order_release);
    retire({});
  }
  due_ = due;
  return static_cast<std::uint32_t>(duration(1000 * best / kCalls));
}

}  // namespace parallax::recorder
