#include "import/otf2/importer.h"

#include <sstream>

#include "format/archive.h"
#include "import/otf2/shares.h"

namespace parallax::import::otf2 {
namespace {

namespace property = foreign::property;

std::vector<std::uint32_t> cpus_property(const Location& location, const char* name) {
  std::vector<std::uint32_t> cpus;
  if (const auto text = location.texts.find(name); text != location.texts.end()) {
    std::istringstream list(text->second);
    for (std::uint32_t cpu = 0; list >> cpu;) cpus.push_back(cpu);
  }
  return cpus;
}

format::ProcessRecord process_record(const Definitions& definitions, Rank rank) {
  const ProcessInfo& process = definitions.processes[rank];
  const Location& master = process.locations.front();
  format::ProcessRecord record{.rank = rank,
                               .world_size = static_cast<Rank>(definitions.processes.size()),
                               .host = process.host,
                               .call_cost_ps = master.number(property::kCallCost),
                               .without_mpi = master.number(property::kWithoutMpi).has_value()};
  record.cpus = cpus_property(master, property::kCpus);
  return record;
}

Origin origin_of(const Location& location, std::size_t thread, Dialect dialect) {
  if (dialect == Dialect::parallax) {
    return static_cast<Origin>(
        std::clamp<std::int64_t>(location.number(property::kOrigin).value_or(0), 0,
                                 static_cast<std::int64_t>(Origin::library)));
  }
  if (thread == 0) return Origin::main;
  if (location.name.starts_with("OMP thread")) return Origin::openmp;
  return location.name.starts_with("Pthread") ? Origin::posix : Origin::unknown;
}

void restore_warnings(const Location& first, RunWriter& writer) {
  format::Unrecorded unrecorded;
  const std::int64_t flags = first.number(property::kUnrecorded).value_or(0);
  for (std::size_t bit = 0; bit < foreign::kUnrecordedFlags.size(); ++bit) {
    unrecorded.*foreign::kUnrecordedFlags[bit] = (flags >> bit & 1) != 0;
  }
  if (first.texts.contains(property::kNoUsefulTime))
    unrecorded.useful_time = first.texts.at(property::kNoUsefulTime);
  writer.note("", first.texts.contains(std::string(property::kLoss) + "0"), unrecorded);
  for (const char* kind : {property::kLoss, property::kWarning}) {
    for (std::size_t index = 0; first.texts.contains(kind + std::to_string(index)); ++index) {
      writer.note(first.texts.at(kind + std::to_string(index)), kind == property::kLoss);
    }
  }
}

/// Declares the processes, and the threads that have events.
std::vector<TaskGroup> declare_threads(const Definitions& definitions,
                                       const std::vector<std::vector<LocationStart>>& starts,
                                       RunWriter& writer, Oddities& oddities) {
  std::vector<TaskGroup> groups;
  for (Rank rank = 0; rank < static_cast<Rank>(starts.size()); ++rank) {
    const std::uint32_t process = writer.add_process(process_record(definitions, rank));
    for (std::size_t index = 0; index < starts[rank].size(); ++index) {
      const Location& location = definitions.processes[rank].locations[index];
      const LocationStart& start = starts[rank][index];
      oddities[Oddity::wrong_event_count] += start.events != location.claimed_events ? 1 : 0;
      oddities[Oddity::empty_location] += start.first ? 0 : 1;
      if (!start.first) continue;
      const bool shares_requests = definitions.mpi_ranks > 1 &&
                                   definitions.dialect != Dialect::parallax && !groups.empty() &&
                                   groups.back().back().rank == rank;
      if (!shares_requests) groups.emplace_back();
      groups.back().push_back(
          {rank, index, start,
           writer.declare_thread({0, process, *start.first, location.name, location.is_cpu,
                                  origin_of(location, index, definitions.dialect),
                                  cpus_property(location, property::kThreadCpus)})});
    }
  }
  return groups;
}

void convert(const Path& anchor, RunWriter& writer, Progress& progress, Crew* crew) {
  Shares shares(anchor, writer, crew);
  const Definitions& definitions = shares.own().definitions();
  const auto starts = start_locations(shares.own().archive(), definitions, shares.look(), writer);
  Findings found;
  std::vector<TaskGroup> groups = declare_threads(definitions, starts, writer, found.oddities);
  if (groups.empty()) throw Error(anchor.string() + " holds no events");
  found.add(shares.read(std::move(groups), progress));

  format::EventTypesRecord used;
  for (std::size_t type = 0; type < found.used_types.size(); ++type) {
    if (found.used_types[type] != 0) used.types.push_back(definitions.event_types[type]);
  }
  writer.add(format::encode(used));
  if (definitions.mpi_ranks != 0) {
    found.oddities[Oddity::process_outside_mpi] = starts.size() - definitions.mpi_ranks;
  }
  found.oddities.tell(definitions, writer);
  restore_warnings(definitions.processes.front().locations.front(), writer);
}

}  // namespace

Importer importer() {
  return {"OTF2", is_anchor, archive_files, convert};
}

}  // namespace parallax::import::otf2
