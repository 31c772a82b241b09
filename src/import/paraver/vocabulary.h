// Turns the numbers in events into regions and sites.
#pragma once

#include <tsl/robin_map.h>

#include "import/paraver/event_table.h"

namespace parallax::import::paraver {

/// The name of the function that an MPI event's value stands for.
std::string mpi_function_name(const EventTable& table, std::uint64_t type, std::uint64_t value);

struct MpiCall {
  RegionId region = 0;
  MpiRole role = MpiRole::other;
  SendMode mode = SendMode::standard;
  bool sends = false;      ///< it may start messages
  bool posts = false;      ///< it may post receives that a later call completes
  bool completes = false;  ///< it may complete receives
  bool many = false;       ///< it may do so for more than one
  bool followed = false;   ///< a collective of which the trace says who waits for whom
};

/// The events that name a place. 0 stands for "none".
struct Place {
  std::uint64_t function = 0;
  std::uint64_t line = 0;
};

struct NamedRegion {
  RegionId region = 0;
  Activity activity = Activity::compute;
  SiteId site = kUnknownSite;  ///< where it is defined, for a function that a runtime calls
};

/// Remembers its answers, so keep one for each worker.
class Vocabulary {
 public:
  Vocabulary(const Names& names, const EventTable& table, RunWriter& writer, bool exported)
      : names_(names), table_(table), writer_(writer), exported_(exported) {}

  MpiCall mpi_call(const EventTable::Type& type, std::uint64_t value) {
    RecentCall& recent = recent_calls_[value % recent_calls_.size()];
    if (recent.type != type.id || recent.value != value) {
      recent = {type.id, value, remembered(calls_, {type.id, value}, [&] {
                  return describe_call(type.id, value);
                })};
    }
    return recent.call;
  }
  NamedRegion region(const EventTable::Type& type, std::uint64_t value, std::uint64_t line) {
    return remembered(regions_, {type.id, value, line},
                      [&] { return describe_region(type, value, line); });
  }
  /// The innermost of the callers that has a source line, or else the innermost with a name.
  SiteId site(std::span<const Place> callers);
  /// For time that only a state accounts for. `threaded` tells whether the task has other threads.
  RegionId state_region(std::int64_t state, bool threaded);
  /// For sends and receives outside any MPI call.
  RegionId message_region();

 private:
  using Key = std::array<std::uint64_t, 3>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return mix(key[0], key[1] ^ std::rotl(key[2], 32));
    }
  };
  struct Equal {
    bool operator()(const Key& one, const Key& other) const {
      return one[0] == other[0] && one[1] == other[1] && one[2] == other[2];
    }
  };
  template <class Value>
  using Memory = tsl::robin_map<Key, Value, Hash, Equal>;
  struct RecentCall {
    std::uint64_t type = 0;
    std::uint64_t value = 0;
    MpiCall call;
  };
  struct KnownSite {
    SiteId site = kUnknownSite;
    bool has_line = false;
  };

  template <class Value, class Make>
  static Value remembered(Memory<Value>& memory, const Key& key, Make make) {
    constexpr std::size_t kMaxRemembered = 1 << 16;
    const auto known = memory.find(key);
    if (known != memory.end()) return known->second;
    if (memory.size() == kMaxRemembered) memory.clear();
    return memory[key] = make();
  }

  std::string function_name(std::string_view label) const;
  MpiCall describe_call(std::uint64_t type, std::uint64_t value);
  NamedRegion describe_region(const EventTable::Type& type, std::uint64_t value,
                              std::uint64_t line);

  const Names& names_;
  const EventTable& table_;
  RunWriter& writer_;
  bool exported_;
  Memory<MpiCall> calls_;
  std::array<RecentCall, 64> recent_calls_;
  Memory<NamedRegion> regions_;
  Memory<KnownSite> sites_;
  Memory<RegionId> states_;
  std::optional<RegionId> message_region_;
};

}  // namespace parallax::import::paraver
