// Counts what is strange about a trace, and tells the reader of the run.
#pragma once

#include <array>
#include <atomic>

#include "store/run_writer.h"

namespace parallax::import::paraver {

enum class Oddity : std::uint8_t {
  out_of_order,
  without_thread,
  late_communicator,
  foreign_member,
  old_collective,
  repeated_type,
  backward_state,
  overlapping_state,
  gap,
  tracing_disabled,
  bursts_mode,
  garbage_counter,
  end_without_begin,
  begin_without_end,
  nested_call,
  running_in_call,
  too_deep,
  failed_poll,
  immediate_send,
  task_link,
  outside_call,
  backward_message,
  between_programs,
  unknown_communicator,
  unknown_root,
  unfollowed_collective,
  split_collective,
  count_
};

/// One worker's counts.
class Tally {
 public:
  void add(Oddity oddity, std::uint64_t count = 1) {
    counts_[static_cast<std::size_t>(oddity)] += count;
  }

 private:
  friend class Oddities;
  std::array<std::uint64_t, static_cast<std::size_t>(Oddity::count_)> counts_{};
};

class Oddities {
 public:
  /// May be called from any thread.
  void add(const Tally& tally);
  /// One note for each kind that was seen.
  void tell(RunWriter& writer) const;

 private:
  std::array<std::atomic<std::uint64_t>, static_cast<std::size_t>(Oddity::count_)> counts_{};
};

}  // namespace parallax::import::paraver
