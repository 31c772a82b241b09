// Gathers the k-th collective call of each member of a communicator into one meeting.
#pragma once

#include "store/match/requests.h"
#include "store/match/steps.h"

namespace parallax::match {

/// One member's part in a meeting.
struct Attendance {
  std::uint32_t meeting = 0;
  Slot slot = kNoSlot;
  Rank place = 0;  ///< its rank within the communicator
  Rank root = kNoRank;
  Pattern pattern = Pattern::barrier;
  bool certain = false;  ///< it cannot return before those that it needs have come
  std::uint64_t bytes = 0;
};

struct Arrival {
  Nanos time = -kMaxTime;
  Slot slot = kNoSlot;
  std::uint32_t thread = 0;
  Rank rank = kNoRank;
  Rank place = 0;
};

class Collectives {
 public:
  Collectives(const Run& run, BatchWriter& out);

  void join(Rank rank, const Part& joined);
  /// `parts` starts with the `collective` part. `time` is the repaired entry.
  Attendance arrive(Rank rank, const Call& call, std::span<const Part> parts, Nanos time);
  /// MPI_Init and MPI_Finalize, in which the ranks of a world may wait for each other.
  Attendance arrive_at_milestone(Rank rank, const Call& call, Nanos time);

  /// Whether all that `rank` needs, to leave at `exit`, is known even if others lag behind.
  bool settled(Rank rank, const Attendance& own, Nanos exit) const;
  /// The ranks that may have been waiting for the arrival just made.
  template <class Visit>
  void for_each_released(Rank rank, const Attendance& own, Visit visit) const {
    const Meeting& meeting = meetings_[own.meeting];
    if (meeting.arrivals.size() != meeting.members && own.root != rank) return;
    for (const Arrival& arrival : meeting.arrivals) visit(arrival.rank);
  }
  /// Adds the edges of `rank`'s exit to the batch.
  void add_edges(Rank rank, const Attendance& own, Nanos exit);
  void leave(const Attendance& own);

  /// The members that `rank` needs and that never came, as far as they are known. Ask only after
  /// the last arrival.
  SharedRanks absentees(Rank rank, const Attendance& own);

 private:
  struct Meeting {
    std::uint32_t comm = 0;
    std::uint64_t turn = 0;
    std::size_t members = 0;
    std::size_t left = 0;
    bool partial = false;  ///< some arrivals are not in the timeline
    Slot slot = kNoSlot;
    Arrival last, root;
    Nanos first_other = kNever;  ///< the earliest arrival but the root's
    std::vector<Arrival> arrivals;
    /// For members that leave before all have come: see `latest_before`.
    std::size_t ordered = 0;
    std::vector<Arrival> ahead, behind;
    /// For neighbourhood collectives: each member's arrival, and whom it receives from.
    tsl::robin_map<Rank, std::pair<Arrival, std::vector<Rank>>> neighbours;
    SharedRanks absentees;  ///< null until they are asked for

    bool complete() const { return arrivals.size() >= members; }
  };
  struct Member {
    std::uint64_t turn = 0;
    Rank place = kNoRank;
  };
  struct Comm {
    tsl::robin_map<Rank, Member> members;
    tsl::robin_map<std::uint64_t, std::uint32_t> meetings;  ///< by turn
    std::uint64_t first_whole_turn = 0;
    Rank leader = kNoRank;
    bool has_two_groups = false;
  };
  std::uint32_t comm_of(CommKey key);
  Attendance attend(Rank rank, const Call& call, const Part& part, Nanos time);
  static const Arrival* latest_before(Meeting& meeting, Nanos time, Rank below_place);

  const Run& run_;
  BatchWriter& out_;
  std::vector<bool> moves_data_between_all_;  ///< by region
  bool all_recorded_;
  tsl::robin_map<CommKey, std::uint32_t, SpreadBits> comm_numbers_;
  std::vector<Comm> comms_;
  Pool<Meeting> meetings_;
};

}  // namespace parallax::match
