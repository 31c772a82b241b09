// Gives each collective its communicator and its root. A trace marks a root only on the root's own
// thread, so the other members learn of it by counting the collectives of each communicator.
#pragma once

#include <map>

#include "import/paraver/records.h"
#include "import/paraver/vocabulary.h"

namespace parallax::import::paraver {

/// One task's collectives, in order.
class CollectiveCalls {
 public:
  struct Call : CollectiveRow {
    Nanos end = 0;
    std::optional<std::uint32_t> group;  ///< an index into Header::communicators
    std::int64_t turn = 0;               ///< how many this task began before it in that group
  };

  CollectiveCalls(const Header& header, const Records& records, std::uint32_t task)
      : header_(header), task_(task), rows_(records.collectives, task) {}

  /// When the next one begins, or kNever.
  Nanos time();
  /// Only after `time` has found one.
  Call take();

 private:
  const Header& header_;
  std::uint32_t task_;
  Spill<CollectiveRow>::Reader rows_;
  tsl::robin_map<std::uint32_t, std::int64_t> turns_;
};

/// What the members of a communicator must agree on.
class CollectiveIndex {
 public:
  struct Root {
    Nanos time = 0;  ///< the collective's turn
    std::int64_t task = 0;
  };

  CollectiveIndex(const Header& header, const Records& records, const EventTable& table,
                  const Path& scratch_folder);

  /// How many collectives `task` began that other members had begun before the trace starts.
  std::int64_t excess(std::uint32_t group, std::uint32_t task) const;
  const Spill<Root>& roots() const { return roots_; }

 private:
  void align(const Header& header, const Records& records, const EventTable& table);

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::int64_t> excess_;
  Spill<Root> roots_;  ///< a stream for each group
};

class ThreadCollectives {
 public:
  ThreadCollectives(const Header& header, const Records& records, const CollectiveIndex& index,
                    std::uint32_t thread, Tally& tally)
      : header_(header), records_(records), index_(index), thread_(thread), tally_(tally) {}

  /// Adds the parts of the collective that the thread begins at `time`.
  void add_parts(Nanos time, std::uint64_t function, const MpiCall& call, std::vector<Part>& parts);

 private:
  struct Membership {
    std::int64_t excess = 0;
    std::optional<Spill<CollectiveIndex::Root>::Reader> roots;
  };

  std::optional<CollectiveCalls::Call> find(Nanos time, std::uint64_t function);
  Rank find_root(Membership& membership, std::uint32_t group, std::int64_t turn);

  const Header& header_;
  const Records& records_;
  const CollectiveIndex& index_;
  std::uint32_t thread_;
  Tally& tally_;
  std::optional<CollectiveCalls> calls_;
  std::map<std::uint32_t, Membership> memberships_;
};

}  // namespace parallax::import::paraver
