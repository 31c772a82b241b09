// What an OTF2 archive must define before it is used, found in one pass over a selection.
#pragma once

#include <map>
#include <mutex>

#include "export/selection.h"
#include "foreign/otf2.h"

namespace parallax::exporting::otf2 {

/// Throws an Error with libotf2's cause unless `code` is a success.
void check(OTF2_ErrorCode code);
template <class Handle>
Handle* check(Handle* handle) {
  if (handle == nullptr) check(OTF2_ERROR_FILE_INTERACTION);
  return handle;
}

/// The threads of a rank are numbered in the high half, as Score-P does.
inline OTF2_LocationRef location_of(Rank position, std::uint32_t thread) {
  return static_cast<OTF2_LocationRef>(position) | OTF2_LocationRef{thread} << 32;
}

struct Communicator {
  OTF2_CommRef ref = 0;  ///< also that of its group, less one
  /// Positions in the selection, sorted: a run does not keep the program's own order.
  std::vector<Rank> members;
  std::optional<OTF2_RmaWinRef> window;

  std::uint32_t rank_of(Rank position) const {
    return static_cast<std::uint32_t>(
        ref == 0 ? position : std::ranges::lower_bound(members, position) - members.begin());
  }
};

struct Metric {
  OTF2_MetricRef ref = 0;
  std::string name;
  format::Meaning meaning = format::Meaning::event;

  bool is_counter() const { return meaning >= format::Meaning::counter; }
};

class Inventory {
 public:
  explicit Inventory(const Selection& selection);

  /// That of a part of `rank`, whose `comm` is not 0.
  const Communicator& communicator(const Part& part, Rank rank) const {
    const auto found = communicators_.find(key_of(part, rank));
    return found == communicators_.end() ? world() : found->second;
  }
  const Communicator& world() const { return communicators_.begin()->second; }
  /// In the order of their references. The world is the first.
  const std::map<CommKey, Communicator>& communicators() const { return communicators_; }
  /// By event type, in the order of their references.
  const std::map<std::uint64_t, Metric>& metrics() const { return metrics_; }

 private:
  CommKey key_of(const Part& part, Rank rank) const;
  void add(const Thread& thread, std::mutex& mutex);

  const Selection& selection_;
  std::map<CommKey, Communicator> communicators_;
  std::map<std::uint64_t, Metric> metrics_;
};

/// `events` holds the number written for each of the selection's threads.
void write_definitions(const Selection& selection, const Inventory& inventory,
                       const std::vector<std::uint64_t>& events, OTF2_GlobalDefWriter* writer);

}  // namespace parallax::exporting::otf2
