// The event model. A thread's timeline is a sequence of rows; each row points to an op, which
// holds everything about the row but its times. Programs repeat themselves, so ops are few.
#pragma once

#include "format/basics.h"

namespace parallax {

/// What a thread is doing inside a region. The innermost open region decides.
enum class Activity : std::uint8_t {
  compute,  ///< useful work; also all time outside any region
  mpi,
  openmp,  ///< inside the OpenMP runtime
  idle,
  recorder,  ///< the recorder's or tracer's own work
  other,     ///< not useful, and none of the above
};
constexpr std::size_t kActivityCount = 6;

/// What a region means for the threads of a process.
enum class Construct : std::uint8_t {
  none,
  parallel,  ///< on the thread that starts a team: from the fork until the join has ended
  body,      ///< one thread's share of a parallel region, up to the barrier that ends the region
  barrier,   ///< also the one that ends a loop, sections or a single
  schedule,  ///< asks the runtime for a loop's next chunk, a section or a single
  task,      ///< a task as it runs
  spawn,     ///< creates tasks
  taskwait,  ///< waits for tasks
  acquire,   ///< waits for a lock, or to enter a critical, ordered or atomic section
  release,
  asleep,    ///< a thread that has no work, or that waits for another outside OpenMP
  named,     ///< marked by the program
  function,  ///< of a program built with -finstrument-functions
};
constexpr std::size_t kConstructCount = 13;

enum class Form : std::uint8_t {
  call,   ///< a whole visit to a region, with nothing nested inside
  polls,  ///< many failed polls, folded together
  enter,  ///< opens a region; begin equals end
  leave,  ///< closes the innermost open region; begin equals end
};

/// `request` is kNoRequest where the operation starts and ends within one call.
enum class PartKind : std::uint8_t {
  send,             ///< starts a message: peer, tag, comm, bytes, request; detail is a SendMode
  send_done,        ///< completes the send `request`
  receive_post,     ///< posts `request`: peer and tag as asked for (may be kAny), comm
  receive,          ///< completes a receive: peer, tag, comm, bytes as delivered; request
  probe,            ///< saw a message without taking it: peer, tag, comm, bytes
  cancelled,        ///< `request` ended without a message
  released,         ///< `request` was freed; the operation goes on unobserved
  collective,       ///< starts one: comm, peer = root, tag = members, bytes sent, request; Pattern
  collective_gets,  ///< follows `collective`: bytes received
  done,             ///< completes the collective, one-sided or file operation `request`
  neighbour,        ///< follows a neighbourhood `collective`: it receives from peer
  joined,           ///< now a member of comm: peer = own rank in it, tag = members
  put,              ///< one-sided write: peer, comm = window, bytes, request
  get,              ///< one-sided read: peer, comm = window, bytes, request
  file_read,        ///< comm = file, bytes, request
  file_write,       ///< comm = file, bytes, request
  awaited,          ///< only in an unfinished call or in polls: it waits for `request`
  team,             ///< on entering a `parallel` or `body`: comm is the same for the whole team
};
constexpr std::size_t kPartKindCount = 18;

enum class SendMode : std::uint8_t { standard, synchronous, buffered, ready };

/// Who needs whose data in a collective.
enum class Pattern : std::uint8_t {
  barrier,
  all_to_all,
  one_to_all,
  all_to_one,
  scan,
  neighbours,
  management,  ///< creates, frees or synchronises a communicator, window or file
};

/// A wildcard source or tag.
constexpr std::int32_t kAny = -1;
/// No root, or a peer outside this program's MPI_COMM_WORLD.
constexpr Rank kNoRank = -2;

/// One thing that a call did. Peers are world ranks. MPI_PROC_NULL leaves no part.
struct Part {
  PartKind kind = PartKind::send;
  std::uint8_t detail = 0;
  std::uint16_t reserved = 0;
  RequestId request = kNoRequest;
  Rank peer = kNoRank;
  std::int32_t tag = 0;
  CommKey comm = 0;
  std::uint64_t bytes = 0;

  Pattern pattern() const { return static_cast<Pattern>(detail); }
  SendMode send_mode() const { return static_cast<SendMode>(detail); }
  bool operator==(const Part&) const = default;
};
static_assert(sizeof(Part) == 32);

struct Op {
  RegionId region = 0;
  SiteId site = kUnknownSite;
  std::uint32_t first_part = 0;
  std::uint32_t part_count = 0;
  Form form = Form::call;

  bool operator==(const Op&) const = default;
};
static_assert(sizeof(Op) == 20);

}  // namespace parallax
