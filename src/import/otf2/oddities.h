// Counts what is strange or unused in an archive, and tells the user.
#pragma once

#include "import/otf2/definitions.h"

namespace parallax::import::otf2 {

enum class Oddity : std::uint8_t {
  crossed_region,
  leave_without_enter,
  never_left,
  nested_in_mpi,
  outside_mpi_call,
  moved_row,
  unknown_peer,
  unknown_communicator,
  never_completed,
  never_started,
  late_collective,
  split_collective,
  bare_exchange,
  guessed_probe,
  unjudged_poll,
  counter_went_back,
  flush,
  switched_off,
  device_call,
  wrong_event_count,
  empty_location,
  process_outside_mpi,
  skipped_lock,
  skipped_task,
  skipped_sample,
  skipped_parameter,
  skipped_io,
  skipped_unknown,
  unknown_in_mpi,
  // Not odd by themselves: they show whether the tracer recorded messages at all.
  send_call,
  send,
  receive_post,
  receive_completion,
  count_
};

class Oddities {
 public:
  std::uint64_t& operator[](Oddity kind) { return counts_[static_cast<std::size_t>(kind)]; }
  std::uint64_t operator[](Oddity kind) const { return counts_[static_cast<std::size_t>(kind)]; }
  Oddities& operator+=(const Oddities& other);

  /// Adds one note for each kind that occurred.
  void tell(const Definitions& definitions, RunWriter& writer) const;

 private:
  std::array<std::uint64_t, static_cast<std::size_t>(Oddity::count_)> counts_{};
};

}  // namespace parallax::import::otf2
