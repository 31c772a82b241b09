// An archive's global definitions, as they stand in its file.
#pragma once

#include <tsl/robin_map.h>

#include <map>

#include "import/otf2/archive.h"

namespace parallax::import::otf2 {

/// References are sparse: some writers keep the rank in their high bits.
struct RefHash {
  std::size_t operator()(std::uint64_t ref) const {
    return ((ref ^ ref >> 32) * 0x9E3779B97F4A7C15U) >> 32;
  }
};
template <class T>
using RefMap = tsl::robin_map<std::uint64_t, T, RefHash>;

/// Null if `ref` is not defined.
template <class T>
const T* find(const RefMap<T>& map, std::uint64_t ref) {
  const auto found = map.find(ref);
  return found == map.end() ? nullptr : &found->second;
}

struct RawDefinitions : CallbackTarget {
  struct Node {
    OTF2_StringRef name;
    OTF2_StringRef kind;
    OTF2_SystemTreeNodeRef parent;
    bool shares_memory = false;
  };
  struct LocationGroup {
    OTF2_SystemTreeNodeRef node;
    OTF2_LocationGroupRef creator;
  };
  struct Location {
    OTF2_LocationRef ref;
    OTF2_StringRef name;
    OTF2_LocationType type;
    std::uint64_t events;
    OTF2_LocationGroupRef group;
  };
  struct Property {
    OTF2_LocationRef location;
    OTF2_StringRef name;
    OTF2_Type type;
    OTF2_AttributeValue value;
  };
  struct Region {
    OTF2_RegionRef ref;
    OTF2_StringRef name;
    OTF2_StringRef description;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    OTF2_StringRef file;
    std::uint32_t line;
  };
  struct Group {
    bool is_self;
    bool has_world_ranks;
    std::vector<std::uint64_t> members;
  };
  struct Comm {
    OTF2_CommRef ref;
    OTF2_StringRef name;
    OTF2_GroupRef group;
    OTF2_GroupRef other_group;  ///< defined only for an inter-communicator
    OTF2_CommRef parent;
  };
  struct MetricMember {
    OTF2_MetricMemberRef ref;
    OTF2_StringRef name;
    OTF2_StringRef description;
    OTF2_MetricMode mode;
    OTF2_Type type;
  };
  struct Context {
    OTF2_RegionRef region;
    OTF2_SourceCodeLocationRef place;
    OTF2_CallingContextRef parent;
  };

  std::uint64_t ticks_per_second = 0;
  RefMap<std::string> strings;
  RefMap<Node> nodes;
  std::map<OTF2_LocationGroupRef, LocationGroup> location_groups;
  std::vector<Location> locations;
  std::vector<Property> properties;
  std::vector<Region> regions;
  std::vector<OTF2_LocationRef> mpi_locations;  ///< by rank
  RefMap<Group> mpi_groups;
  std::vector<Comm> comms;
  RefMap<OTF2_CommRef> windows;
  std::vector<MetricMember> metric_members;
  RefMap<std::vector<OTF2_MetricMemberRef>> metric_classes;
  RefMap<OTF2_MetricRef> metric_instances;
  RefMap<std::pair<OTF2_StringRef, std::uint32_t>> places;
  RefMap<Context> contexts;

  /// Empty if `ref` is not defined.
  const std::string& text(OTF2_StringRef ref) const;
};

RawDefinitions read_raw_definitions(Archive& archive);

}  // namespace parallax::import::otf2
