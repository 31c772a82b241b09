// The hot path: one thread's calls go into its live buffer, with no lock and no system call.
// A call is `open`, any number of `add`, `publish`, the real call, more changes to the parts, and
// then `commit` or `commit_failed_poll`. Its op is built in place, after the last known one.
#pragma once

#include "recorder/core/call_sites.h"
#include "recorder/core/thread_store.h"

namespace parallax::recorder {

class ThreadLog {
 public:
  ThreadLog(ProcessFile& file, Definitions& definitions, std::uint32_t thread, Nanos begin,
            Span kept, bool may_map);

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
    op_ = &live_.ops[op_count_];
    *op_ = {region, sites_.find(region, frame, stack), part_count_, 0, Form::call};
  }
  Ticks begin() const { return begin_; }

  /// A call always has room in `parts` for kAssuredParts. More may overflow out of its reach.
  static constexpr std::uint32_t kAssuredParts = 1024;
  [[gnu::always_inline]] void add(Part part) {
    const std::uint32_t next = part_count_ + op_->part_count;
    if (next == format::LiveBuffer::kMaxParts) [[unlikely]] {
      return overflow_.push_back(Part(part));
    }
    format::store_part(live_.parts[next], part);
    ++op_->part_count;
  }
  std::span<Part> parts() { return {&live_.parts[part_count_], op_->part_count}; }
  void clear_parts() {
    op_->part_count = 0;
    overflow_.clear();
  }

  /// From here on, a kill leaves the call on record as unfinished.
  void publish() {
    live_.open_op = op_count_;
    live_.open_row = rows();
    live_.open_since.store(begin_, std::memory_order_release);
  }

  void commit() noexcept;
  void commit_failed_poll() noexcept;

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
  format::Milestones& milestones() { return live_.milestones; }
  ThreadStore& store() { return store_; }

  /// The MPI back end's own state for this thread.
  std::unique_ptr<void, void (*)(void*)> backend_state{nullptr, nullptr};

 private:
  std::uint32_t rows() const { return static_cast<std::uint32_t>(progress_); }
  std::uint32_t intern();
  void append(const format::LiveRow& row);
  void leave_call(Ticks end);
  void tend(Ticks now) noexcept;
  void commit_oversized() noexcept;
  void retire(const format::LiveView& rows);
  format::LiveView buffered() const;

  ThreadStore store_;
  format::LiveBuffer& live_;
  CallSites sites_;
  std::uint64_t progress_ = 0;
  std::uint32_t op_count_ = 0;
  std::uint32_t part_count_ = 0;
  Op* op_ = nullptr;
  Ticks begin_ = 0;
  const FrameRecord* frame_ = nullptr;
  std::uintptr_t return_address_ = 0;
  std::vector<Part> overflow_;

  /// `tend` runs after the first call that ends later than this.
  Ticks due_ = 0;
  /// The rows from `fold_first_` on still take further failed polls, until `fold_until_`.
  std::uint32_t fold_first_ = 0;
  Ticks fold_until_ = 0;
  Ticks last_poll_end_ = 0;
  Ticks fold_length_;
  Ticks spin_gap_;
  format::OpDictionary dictionary_;
};

}  // namespace parallax::recorder
