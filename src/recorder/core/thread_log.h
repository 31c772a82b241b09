// The hot path: one thread's calls go into its live buffer, with no lock and no system call.
// A call is `open`, any number of `add`, `publish`, the real call, more changes to the parts, and
// then `commit` or `commit_failed_poll`. Its op is built in place, after the last known one.
// Outside MPI, regions nest: `enter` and `leave_to`.
#pragma once

#include "recorder/core/call_sites.h"
#include "recorder/core/thread_store.h"

namespace parallax::recorder {

/// How many regions are open.
using Depth = std::uint32_t;
constexpr Depth kNotEntered = ~Depth{0};

class ThreadLog {
 public:
  ThreadLog(RecordedProcess& process, std::uint32_t thread, Nanos begin);

  /// Whether a call from `frame` is made by MPI itself, or by a callback, inside a recorded one.
  bool is_inside_call(const FrameRecord* frame) const {
    // An exception or longjmp out of an error handler leaves a call without ending it.
    return frame_ != nullptr && frame < frame_ && is_on_stack(frame_, return_address_);
  }

  [[gnu::always_inline]] void open(RegionId region, const FrameRecord* frame, std::uintptr_t stack,
                                   Ticks begin) noexcept {
    begin_ = begin;
    frame_ = frame;
    return_address_ = frame->return_address;
    start_op(region, sites_.find(region, frame, stack), Form::call);
    read_if_due(begin);
  }
  Ticks begin() const { return begin_; }

  /// A call always has room in `parts` for kAssuredParts. More may overflow out of its reach.
  static constexpr std::uint32_t kAssuredParts = 1024;
  [[gnu::always_inline]] void add(Part part) {
    Part* const next = next_part_;
    if (next == parts_end_) [[unlikely]] {
      return overflow_.push_back(Part(part));
    }
    next_part_ = next + 1;
    format::store_part(*next, part);
  }
  /// Another thread may be reading them, so change them only with `store_part` or `set_bytes`.
  std::span<Part> parts() { return {first_part_, next_part_}; }
  /// Of the first part.
  void set_bytes(std::uint64_t bytes) { format::store_shared(first_part_->bytes, bytes); }
  void clear_parts() {
    next_part_ = first_part_;
    overflow_.clear();
  }

  /// From here on, a kill leaves the call on record as unfinished.
  void publish() {
    count_parts();
    live_.open_op = op_count_;
    live_.open_row = rows();
    live_.open_since.store(begin_, std::memory_order_release);
  }

  void commit() noexcept;
  /// The same, for calls that are made often enough to be worth the larger code.
  void commit_inline() noexcept;
  void commit_failed_poll() noexcept;

  /// Whether the functions below may add a row: the thread is outside MPI and the recorder.
  bool is_free() const { return frame_ == nullptr && !busy_ && !has_given_up(); }
  /// Returns what to pass to `leave_to`.
  Depth enter(RegionId region, SiteId site) noexcept;
  Depth enter_team(RegionId region, SiteId site, CommKey team, std::int32_t size) noexcept;
  /// Also closes the regions that an exception or a longjmp has left open.
  void leave_to(Depth depth) noexcept;
  /// A brief visit to the OpenMP runtime. Without `begin_visit` it takes no time.
  void begin_visit(RegionId region, SiteId site) {
    read_if_due(begin_ = visit_begin_ = ticks());
    start_op(region, site, Form::call);
    publish();
  }
  void end_visit(RegionId region, SiteId site) noexcept;
  /// Where the visits that `count_visit` does not time are being counted.
  struct Tally {
    std::uint64_t epoch = 0;
    std::uint32_t row = 0;
  };
  void count_visit(RegionId region, Tally& tally) noexcept {
    if (tally.epoch != epoch_ || add_poll(live_.rows[tally.row]) == ~0U) start_tally(region, tally);
  }

  [[gnu::always_inline]] SiteId site_at(RegionId region, std::uintptr_t return_address) {
    return sites_.find_direct(region, return_address);
  }
  std::span<const RegionId> open_regions() const { return {open_.data(), depth_}; }
  RegionId innermost() const { return depth_ == 0 ? kOtherNames : open_[depth_ - 1]; }
  /// What the thread is doing. A signal handler on the same thread may ask.
  Activity activity() const {
    if (frame_ != nullptr) return Activity::mpi;
    return visit_begin_ != 0 ? Activity::openmp : activity_of(innermost());
  }
  /// When the latest row ended.
  Ticks latest() const { return latest_; }
  Nanos duration(Ticks ticks) const {
    return static_cast<Nanos>(static_cast<double>(ticks) * nanos_per_tick());
  }

  /// Takes a reading of the thread's processor clock. A signal handler may call it.
  void note_cpu_time(Nanos reading) {
    if (reading != 0) milestones().cpu_time = std::max<Nanos>(1, reading - cpu_time_offset);
  }
  /// The same for its wait for a processor. The reading may be an old one.
  void note_cpu_wait(Nanos reading) {
    milestones().waited_for_cpu =
        std::max<Nanos>({1, milestones().waited_for_cpu, reading - cpu_wait_offset});
  }
  /// The kernel's accounts of the present thread, less what the row has on record.
  Nanos cpu_time_offset = 0;
  Nanos cpu_wait_offset = 0;

  /// Has the counters read at the first edge of a burst after `delay`, or sooner.
  void read_within(Nanos delay) noexcept;

  /// Empties the buffer. Not between `open` and `commit`.
  void flush() noexcept;
  /// Adds a row for the recorder's own work since `begin`.
  void note_writing(Ticks begin);
  /// Stops recording on this thread, and notes that.
  void give_up() noexcept;
  /// What recording adds to a call, in picoseconds. Only before the first call.
  std::uint32_t measure_call_cost(RegionId region);

  std::uint32_t number() const { return live_.thread; }
  bool has_given_up() const { return live_.stop == format::Stop::recorder_failed; }
  format::LiveMilestones& milestones() { return live_.milestones; }
  ThreadStore& store() { return store_; }

  RecordedProcess& process() { return process_; }

  /// What the MPI back end and the annotations keep for this thread.
  using State = std::unique_ptr<void, void (*)(void*)>;
  State backend_state{nullptr, nullptr};
  State annotation_state{nullptr, nullptr};

 private:
  std::uint32_t rows() const { return static_cast<std::uint32_t>(progress_); }
  [[gnu::always_inline]] void start_op(RegionId region, SiteId site, Form form) {
    next_part_ = first_part_;
    Op& op = *op_;
    format::store_shared(op.first_part, part_count_);
    format::store_shared(op.region, region);
    format::store_shared(op.site, site);
    op.form = form;
  }
  [[gnu::always_inline]] void count_parts() {
    format::store_shared(op_->part_count, static_cast<std::uint32_t>(next_part_ - first_part_));
  }
  static std::uint32_t add_poll(format::LiveRow& row) {
    const std::uint32_t polls = row.polls + 1;
    format::store_shared(row.polls, polls);
    return polls;
  }
  double nanos_per_tick() const {
    return format::load_shared(live_.checkpoint(progress_).scale.nanos_per_tick);
  }
  void aim_at_free_op();
  std::uint32_t intern();
  void append(const format::LiveRow& row);
  void leave_call(Ticks end);
  void begin_row(RegionId region, SiteId site, Form form);
  void end_row(std::optional<Ticks> begin = {}, std::uint32_t polls = 0);
  void start_tally(RegionId region, Tally& tally) noexcept;
  bool is_full() const;
  void tend(Ticks now) noexcept;
  [[gnu::always_inline]] void read_if_due(Ticks now) {
    if (now >= reading_due_) [[unlikely]] {
      read_counters(activity_of(innermost()));
    }
  }
  void read_counters(Activity ended) noexcept;
  Activity activity_before_latest_row() const;
  void commit_oversized() noexcept;
  void retire(const format::LiveView& rows);
  format::LiveView buffered() const;

  RecordedProcess& process_;
  ThreadStore store_;
  format::LiveBuffer& live_;
  CallSites sites_;
  std::uint64_t progress_ = 0;
  std::uint32_t op_count_ = 0;
  std::uint32_t part_count_ = 0;
  /// The op being built, and its parts. Pointers spare the hot path a chain of dependent loads.
  Op* op_ = nullptr;
  Part* first_part_ = nullptr;
  Part* next_part_ = nullptr;
  Part* parts_end_ = nullptr;
  Ticks begin_ = 0;
  const FrameRecord* frame_ = nullptr;
  std::uintptr_t return_address_ = 0;
  std::vector<Part> overflow_;
  /// Keeps an instrumented signal handler out while a row is being added.
  bool busy_ = false;
  Depth depth_ = 0;
  Ticks latest_ = 0;
  Ticks visit_begin_ = 0;
  /// Changes with every timed row, and so ends all tallies.
  std::uint64_t epoch_ = 1;

  /// `tend` runs after the first call that ends later than this.
  Ticks due_ = 0;
  Ticks rate_due_ = 0;
  Ticks reading_due_ = ~Ticks{0};
  /// The rows from `fold_first_` on still take further failed polls, until `fold_until_`.
  std::uint32_t fold_first_ = 0;
  Ticks fold_until_ = 0;
  Ticks last_poll_end_ = 0;
  Ticks fold_length_;
  Ticks spin_gap_;
  std::array<RegionId, format::Checkpoint::kMaxDepth> open_{};
  format::OpDictionary dictionary_;
};

[[gnu::always_inline]] inline std::uint32_t ThreadLog::intern() {
  count_parts();
  const std::uint32_t op = dictionary_.intern(live_.ops.data(), live_.parts.data(), op_count_);
  if (op == op_count_) [[unlikely]] {
    ++op_count_;
    part_count_ += op_->part_count;
    aim_at_free_op();
    if (op_count_ == format::LiveBuffer::kMaxOps ||
        part_count_ > format::LiveBuffer::kMaxParts - kAssuredParts) {
      due_ = 0;
    }
  }
  return op;
}

[[gnu::always_inline]] inline void ThreadLog::append(const format::LiveRow& row) {
  live_.rows[rows()] = row;
  live_.progress.store(++progress_, std::memory_order_release);
  if (rows() == format::LiveBuffer::kMaxRows) due_ = 0;
}

[[gnu::always_inline]] inline void ThreadLog::leave_call(Ticks end) {
  live_.open_since.store(0, std::memory_order_release);
  if (end >= due_) [[unlikely]] {
    tend(end);
  }
  std::atomic_signal_fence(std::memory_order_release);
  frame_ = nullptr;
}

[[gnu::always_inline]] inline void ThreadLog::commit_inline() noexcept {
  fold_until_ = 0;
  ++epoch_;
  if (!overflow_.empty()) [[unlikely]] {
    return commit_oversized();
  }
  const std::uint32_t op = intern();
  const Ticks end = ticks();
  append({begin_, end, 0, 0, op});
  leave_call(end);
}

}  // namespace parallax::recorder
