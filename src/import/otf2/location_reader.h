// Reads the events of one location into one thread of the run.
#pragma once

#include "import/otf2/clocks.h"
#include "import/otf2/event_callbacks.h"
#include "import/otf2/requests.h"
#include "import/otf2/timeline.h"

namespace parallax::import::otf2 {

class LocationReader : public CallbackTarget {
 public:
  struct Setting {
    const Definitions& definitions;
    Rank rank;
    ThreadKind kind;
    Clock clock;
    ThreadWriter& writer;
    Requests& requests;
  };
  explicit LocationReader(const Setting& setting);

  static EventCallbacks<LocationReader> callbacks();
  void begin_event(std::uint64_t ticks, OTF2_AttributeList* attributes);

  /// Call it after the last event. Returns the time of that event.
  Nanos finish();
  const Oddities& oddities() const { return oddities_; }
  /// For each of Definitions::event_types, whether the location has a value of it.
  const std::vector<bool>& used_types() const { return used_types_; }

 private:
  struct Message {
    std::uint32_t peer;
    OTF2_CommRef comm;
    std::uint32_t tag;
    std::uint64_t bytes;
  };
  using Collective = foreign::Collective;

  static void on_regions(EventCallbacks<LocationReader>& callbacks);
  static void on_mpi(EventCallbacks<LocationReader>& callbacks);
  static void on_transfers(EventCallbacks<LocationReader>& callbacks);
  static void on_the_rest(EventCallbacks<LocationReader>& callbacks);

  const RegionInfo& region(OTF2_RegionRef ref) const;
  const ContextInfo& context(OTF2_CallingContextRef ref) const;
  Visit described_visit() const;
  void read_metrics(OTF2_MetricRef ref, std::span<const OTF2_Type> types,
                    const OTF2_MetricValue* values);

  // In location_reader_mpi.cpp:
  RequestId start_request(std::uint64_t number);
  RequestId end_request(std::uint64_t number);
  CommKey key_of(const Communicator& comm) const;
  Rank world_rank(const Communicator& comm, std::uint32_t rank);
  /// Lets the attributes of Parallax's own exports overrule `part`.
  Part described(Part part) const;
  void add_message(PartKind kind, const Message& message, RequestId request);
  void end_without_message(PartKind kind, std::uint64_t number);
  std::optional<Part> collective_part(const Collective& collective);
  void add_collective(const Part& part, std::uint64_t received);
  void end_collective(const Collective& collective);
  void complete_collective(const Collective& collective, std::uint64_t number);
  void add_transfer(PartKind kind, OTF2_RmaWinRef window, std::uint32_t remote,
                    std::uint64_t bytes);

  const Definitions& definitions_;
  const bool is_own_;  ///< Parallax wrote the archive
  Rank rank_;
  ThreadKind kind_;
  Clock clock_;
  Requests& requests_;
  ThreadWriter& writer_;
  Oddities oddities_;
  Timeline timeline_;
  Nanos begin_;
  Nanos time_;
  OTF2_AttributeList* attributes_ = nullptr;
  std::uint64_t collective_began_in_ = 0;  ///< the number of a call
  RefMap<bool> is_in_first_group_;         ///< of inter-communicators, by key
  RefMap<std::vector<std::int64_t>> totals_;
  std::vector<bool> used_types_;
};

}  // namespace parallax::import::otf2
