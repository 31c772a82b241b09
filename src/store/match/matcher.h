// Turns the parts of each call into the marks of its entry and the edges of its exit.
#pragma once

#include "store/match/channels.h"
#include "store/match/collectives.h"
#include "store/match/foresight.h"
#include "store/match/scheduler.h"
#include "store/match/walk.h"

namespace parallax::match {

class Matcher {
 public:
  enum class Readiness {
    ready,
    unsure,   ///< an entry that it may depend on could still come, from a rank that lags behind
    overdue,  ///< an entry that must have come first has not been seen
  };

  Matcher(const Run& run, CallSource& source, Scheduler& scheduler, BatchWriter& out,
          Channels::Visit visit);

  /// Times are repaired ones. Wakes the ranks that may have waited for this entry.
  void enter(Rank rank, const Call& call, std::span<const Part> parts, Nanos time);
  /// Unless the call is ready, tells the scheduler whom it needs.
  Readiness readiness(Rank rank, const Call& call, Nanos exit);
  void leave(Rank rank, const Call& call, Nanos exit);
  void prefetch(Rank rank, std::uint32_t thread) const {
    ranks_[rank].requests.prefetch();
    __builtin_prefetch(completing_[thread].data());
  }
  void end_rank(Rank rank) { ranks_[rank].ended = !ranks_[rank].stuck; }

  std::vector<Blocked> blocked();
  std::uint64_t close() { return channels_.close(); }

 private:
  struct Operation {
    enum Kind : std::uint32_t { send, receive, probe, collective, wildcard, one_sided, file };
    Kind kind;
    /// A MessageId, or a place in `attendances_` or `parts_`, as the kind demands.
    std::uint32_t id;
  };
  /// How many of a blocked call's first operations may still be incomplete. A call with an
  /// operation for every rank can be woken by each of them, and must not look at all each time.
  struct Unsettled {
    std::uint32_t of_any_kind = ~std::uint32_t{0};
    std::uint32_t apart_from_sends = ~std::uint32_t{0};
  };
  struct RankState {
    bool ended = false;
    bool threaded = false;
    bool stuck = false;  ///< in a call that never returned
    Unsettled unsettled;
    Requests<Operation> requests;
    Foresight foresight;
  };

  void start_message(Rank rank, const Call& call, const Part& part, Nanos time, bool probed);
  void complete(Rank rank, const Call& call, const Part& part, Nanos time);
  void add_completing(const Call& call, Operation operation);
  void hold(Rank rank, const Call& call, RequestId request, Operation operation);
  Operation remember(Operation::Kind kind, const Part& part);
  void dispose(Operation operation, const Call* call);
  MessageId probed_message(Rank rank, Operation probe) const;
  bool trade_with_other_thread(Rank rank, std::uint32_t thread, Operation& receive);
  void add_message_edge(Edge::Kind kind, MessageId id, Nanos exit);
  std::optional<Need> need_of(Rank rank, Operation operation, std::span<const Channel> unreceived,
                              const std::vector<bool>& takes_any);

  const Run& run_;
  Scheduler& scheduler_;
  BatchWriter& out_;
  Channels channels_;
  Collectives collectives_;
  std::vector<RankState> ranks_;
  /// By thread: what its current call completes.
  std::vector<std::vector<Operation>> completing_;
  std::vector<MessageId> claimed_;  ///< by thread: the message that its MPI_Mprobe takes
  Pool<Attendance> attendances_;
  Pool<Part> parts_;
};

}  // namespace parallax::match
