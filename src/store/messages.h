// Every point-to-point message with both of its ends.
#pragma once

#include <functional>

#include "store/run.h"

namespace parallax {

/// One end of a message. For a blocking call, the start and the completion are the same call.
struct MessageEnd {
  std::uint32_t start_thread = 0;  ///< an index into Run::threads
  std::uint32_t done_thread = 0;
  Span start;  ///< the call that starts the send, or posts the receive
  Span done;   ///< the call that completes it; `start` again if it was never seen to complete
};

struct MatchedMessage {
  MessageEnd send, receive;
  Rank sender = 0;
  Rank receiver = 0;
  std::int32_t tag = 0;
  CommKey comm = 0;
  std::uint64_t bytes = 0;
};

/// Calls `visit` once for each message that was seen to be sent and received, one call at a time,
/// in a fixed order that is roughly the order of completion. Times are those that ChunkReader
/// gives. Memory follows the number of threads and of messages in flight.
void for_each_message(const Run& run, const std::function<void(const MatchedMessage&)>& visit);

}  // namespace parallax
