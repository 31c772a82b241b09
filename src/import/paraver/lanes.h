// A trace states which receive takes which send, but not on which communicator. Parallax pairs
// them in the order of posting within a communicator. So a message that overtakes another with the
// same ends and tag is put in a lane of its own, which stands for another communicator.
#pragma once

#include "import/paraver/record_parser.h"

namespace parallax::import::paraver {

class Lanes {
 public:
  explicit Lanes(std::size_t threads)
      : slots_(std::bit_ceil(std::clamp<std::size_t>(512 * threads, 1 << 12, 1 << 20))) {}

  /// The first lane in which no message was sent or posted later than this one.
  std::uint64_t choose(std::uint32_t sender, const Communication& message) {
    constexpr std::uint64_t kSharedLanes = 32;
    const std::uint64_t channel = mix(message.receiver << 32 | sender, message.tag);
    const Nanos posted = message.time + message.logical_receive;
    for (std::uint64_t lane = 0; lane < kSharedLanes; ++lane) {
      Slot& slot = find(channel + lane);
      if (slot.sent > message.time || slot.posted > posted) continue;
      slot.sent = message.time;
      slot.posted = posted;
      return lane;
    }
    return kSharedLanes + private_lanes_++;
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    Nanos sent = 0;
    Nanos posted = 0;
  };

  /// A program may use a new tag for every message, so lanes long out of use are forgotten.
  Slot& find(std::uint64_t key) {
    constexpr std::size_t kWays = 4;
    Slot* set = &slots_[key * kWays & (slots_.size() - 1)];
    Slot* oldest = set;
    for (Slot& slot : std::span(set, kWays)) {
      if (slot.key == key) return slot;
      if (std::max(slot.sent, slot.posted) < std::max(oldest->sent, oldest->posted)) oldest = &slot;
    }
    return *oldest = {key};
  }

  std::vector<Slot> slots_;
  std::uint64_t private_lanes_ = 0;
};

}  // namespace parallax::import::paraver
