#include "import/otf2/definitions.h"

#include <set>

#include "import/counter_names.h"
#include "store/catalog.h"

namespace parallax::import::otf2 {
namespace {

using format::Meaning;
using Raw = RawDefinitions;

Dialect find_dialect(const Archive& archive, const Raw& raw) {
  if (archive.creator() == foreign::kCreator) return Dialect::parallax;
  // EZTrace leaves the creator empty, and names its threads like "P#3T#0".
  const std::string& name = raw.text(raw.locations.front().name);
  return name.starts_with("P#") && name.find("T#") != std::string::npos ? Dialect::eztrace
                                                                        : Dialect::standard;
}

/// The nearest node above the process that is a whole machine with shared memory.
std::string find_host(const Raw& raw, OTF2_LocationGroupRef group) {
  constexpr int kMaxDepth = 64;
  const auto found = raw.location_groups.find(group);
  if (found == raw.location_groups.end()) return {};
  const Raw::Node* node = find(raw.nodes, found->second.node);
  for (int depth = 0; node != nullptr && depth < kMaxDepth; ++depth) {
    if (node->shares_memory || raw.text(node->kind) == "node") return raw.text(node->name);
    node = find(raw.nodes, node->parent);
  }
  return {};
}

bool is_cpu(const Raw::Location& location) {
  return location.type == OTF2_LOCATION_TYPE_CPU_THREAD ||
         location.type == OTF2_LOCATION_TYPE_UNKNOWN;
}

RefMap<Location> describe_locations(const Raw& raw) {
  RefMap<Location> locations;
  for (const Raw::Location& location : raw.locations) {
    locations[location.ref] = {location.ref, raw.text(location.name), is_cpu(location),
                               location.events};
  }
  for (const Raw::Property& property : raw.properties) {
    if (!locations.contains(property.location)) continue;
    Location& location = locations[property.location];
    const std::string& name = raw.text(property.name);
    if (property.type == OTF2_TYPE_UINT64) location.numbers[name] = property.value.uint64;
    if (property.type == OTF2_TYPE_STRING)
      location.texts[name] = raw.text(property.value.stringRef);
  }
  return locations;
}

std::vector<ProcessInfo> group_into_processes(const Raw& raw) {
  RefMap<Location> unplaced = describe_locations(raw);
  RefMap<OTF2_LocationGroupRef> group_of;
  for (const Raw::Location& location : raw.locations) group_of[location.ref] = location.group;
  std::vector<ProcessInfo> processes;
  RefMap<std::size_t> process_of_group;
  const auto place = [&](OTF2_LocationRef ref, std::size_t process) {
    if (!unplaced.contains(ref)) return;
    processes[process].locations.push_back(std::move(unplaced[ref]));
    unplaced.erase(ref);
  };
  const auto add_process = [&](OTF2_LocationGroupRef group) {
    process_of_group.try_emplace(group, processes.size());
    processes.push_back({find_host(raw, group)});
  };

  for (const OTF2_LocationRef master : raw.mpi_locations) {
    if (!unplaced.contains(master)) throw DamagedData("an MPI rank has no location of its own");
    add_process(group_of[master]);
    place(master, processes.size() - 1);
  }
  std::vector<Raw::Location> rest = raw.locations;
  std::ranges::stable_sort(rest, {}, [](const Raw::Location& location) {
    return std::pair(!is_cpu(location), location.group);
  });
  for (const Raw::Location& location : rest) {
    if (!unplaced.contains(location.ref)) continue;
    OTF2_LocationGroupRef group = location.group;
    if (!process_of_group.contains(group) && (is_cpu(location) || processes.empty())) {
      add_process(group);
    } else if (!process_of_group.contains(group) && raw.location_groups.contains(group)) {
      group = raw.location_groups.at(group).creator;  // a device belongs to the process using it
    }
    const std::size_t* process = find(process_of_group, group);
    place(location.ref, process == nullptr ? 0 : *process);
  }
  return processes;
}

void define_communicators(const Raw& raw, Definitions& definitions) {
  RefMap<Communicator::Members> groups;
  for (const auto& [ref, group] : raw.mpi_groups) {
    std::vector<Rank> ranks;
    ranks.reserve(group.members.size());
    for (const std::uint64_t member : group.members) {
      ranks.push_back(member < raw.mpi_locations.size() ? static_cast<Rank>(member) : kNoRank);
    }
    groups[ref] = std::make_shared<const std::vector<Rank>>(std::move(ranks));
  }
  bool has_world = false;
  for (const Raw::Comm& comm : raw.comms) {
    const Raw::Group* group = find(raw.mpi_groups, comm.group);
    if (group == nullptr) continue;
    const Communicator::Members* others = find(groups, comm.other_group);
    const bool is_world = !has_world && !group->is_self && others == nullptr &&
                          comm.parent == OTF2_UNDEFINED_COMM &&
                          group->members.size() == raw.mpi_locations.size();
    has_world |= is_world;
    definitions.communicators.try_emplace(
        comm.ref, Communicator{is_world ? kWorldComm : mix(kWorldComm, comm.ref), group->is_self,
                               group->has_world_ranks, groups[comm.group],
                               others == nullptr ? nullptr : *others});
  }
  definitions.windows = raw.windows;
}

MetricInfo::Reading reading_of(OTF2_MetricMode mode) {
  if (mode == OTF2_METRIC_ACCUMULATED_START || mode == OTF2_METRIC_ACCUMULATED_POINT) {
    return MetricInfo::Reading::total;
  }
  return mode == OTF2_METRIC_ACCUMULATED_LAST ? MetricInfo::Reading::amount
                                              : MetricInfo::Reading::level;
}

void define_metrics(const Raw& raw, Definitions& definitions) {
  RefMap<MetricInfo> members;
  std::set<Meaning> taken;
  for (const Raw::MetricMember& member : raw.metric_members) {
    MetricInfo info{static_cast<std::uint32_t>(definitions.event_types.size()),
                    reading_of(member.mode)};
    EventType type{.id = info.type + 1, .name = raw.text(member.name)};
    if (info.reading != MetricInfo::Reading::level) type.meaning = counter_meaning(type.name);
    // Two counters of one meaning would be added up.
    if (type.meaning > Meaning::counter && !taken.insert(type.meaning).second) {
      type.meaning = Meaning::counter;
    }
    const auto* named =
        std::ranges::find(foreign::kMeaningDescriptions, raw.text(member.description));
    if (definitions.dialect == Dialect::parallax && named != foreign::kMeaningDescriptions.end()) {
      type.meaning = static_cast<Meaning>(named - foreign::kMeaningDescriptions.begin());
    }
    if (type.meaning == Meaning::real) {
      info.keeps_bits = true;
    } else if (member.type == OTF2_TYPE_DOUBLE && type.meaning <= Meaning::counter) {
      info.scale = 1000;
      type.name += " (thousandths)";
    }
    members[member.ref] = info;
    definitions.event_types.push_back(std::move(type));
  }
  for (const auto& [ref, list] : raw.metric_classes) {
    std::vector<MetricInfo>& infos = definitions.metrics[ref];
    for (const OTF2_MetricMemberRef member : list) {
      if (!members.contains(member)) throw DamagedData("a metric is not defined");
      infos.push_back(members[member]);
    }
  }
  for (const auto& [ref, of] : raw.metric_instances) {
    const std::vector<MetricInfo>* infos = find(definitions.metrics, of);
    if (infos != nullptr) definitions.metrics.insert({ref, *infos});
  }
}

}  // namespace

std::int32_t Communicator::size() const {
  if (is_self) return 1;
  return static_cast<std::int32_t>(members->size() + (others ? others->size() : 0));
}

std::optional<std::int64_t> Location::number(std::string_view property) const {
  const auto found = numbers.find(property);
  if (found == numbers.end() || found->second >= kMaxTime) return std::nullopt;
  return static_cast<std::int64_t>(found->second);
}

Definitions read_definitions(Archive& archive, RunWriter& writer) {
  const Raw raw = read_raw_definitions(archive);
  try {
    if (raw.locations.empty()) throw DamagedData("it defines no location");
    if (raw.locations.size() > store::kMaxThreads) throw DamagedData("it has too many locations");
    Definitions definitions{.dialect = find_dialect(archive, raw),
                            .ticks_per_second = raw.ticks_per_second,
                            .mpi_ranks = static_cast<Rank>(raw.mpi_locations.size()),
                            .processes = group_into_processes(raw)};
    define_regions(raw, writer, definitions);
    define_communicators(raw, definitions);
    define_metrics(raw, definitions);
    return definitions;
  } catch (const DamagedData& cause) {
    Archive::fail(archive.definitions_file(), cause.what());
  }
}

}  // namespace parallax::import::otf2
