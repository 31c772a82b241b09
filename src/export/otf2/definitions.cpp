// Writes an archive's global definitions. Each kind is numbered from 0, and follows what it names.
#include "export/otf2/inventory.h"
#include "export/part_names.h"

namespace parallax::exporting::otf2 {
namespace {

namespace property = foreign::property;

OTF2_RegionRole mpi_region_role(MpiRole role) {
  switch (role) {
    case MpiRole::send:
    case MpiRole::receive:
    case MpiRole::send_receive:
    case MpiRole::post:
      return OTF2_REGION_ROLE_POINT2POINT;
    case MpiRole::barrier:
      return OTF2_REGION_ROLE_BARRIER;
    case MpiRole::all_to_all:
      return OTF2_REGION_ROLE_COLL_ALL2ALL;
    case MpiRole::one_to_all:
      return OTF2_REGION_ROLE_COLL_ONE2ALL;
    case MpiRole::all_to_one:
      return OTF2_REGION_ROLE_COLL_ALL2ONE;
    case MpiRole::scan:
    case MpiRole::neighbours:
      return OTF2_REGION_ROLE_COLL_OTHER;
    case MpiRole::one_sided:
      return OTF2_REGION_ROLE_RMA;
    case MpiRole::file:
      return OTF2_REGION_ROLE_FILE_IO;
    default:
      return OTF2_REGION_ROLE_FUNCTION;
  }
}

std::optional<OTF2_RegionRole> openmp_role(Construct construct) {
  switch (construct) {
    case Construct::body:
      return OTF2_REGION_ROLE_PARALLEL;
    case Construct::barrier:
      return OTF2_REGION_ROLE_BARRIER;
    case Construct::task:
      return OTF2_REGION_ROLE_TASK;
    case Construct::spawn:
      return OTF2_REGION_ROLE_TASK_CREATE;
    case Construct::taskwait:
      return OTF2_REGION_ROLE_TASK_WAIT;
    default:
      return std::nullopt;
  }
}

std::pair<OTF2_RegionRole, OTF2_Paradigm> kind_of(const Region& region) {
  if (const std::optional<OTF2_RegionRole> role = openmp_role(region.construct))
    return {*role, OTF2_PARADIGM_OPENMP};
  switch (region.activity) {
    case Activity::compute:
      return {OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER};
    case Activity::mpi:
      return {mpi_region_role(region.role), OTF2_PARADIGM_MPI};
    case Activity::openmp:
      return {OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_OPENMP};
    case Activity::recorder:
      return {OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM};
    default:
      return {OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_NONE};
  }
}

class DefinitionWriter {
 public:
  DefinitionWriter(const Selection& selection, OTF2_GlobalDefWriter* writer)
      : selection_(selection), run_(selection.run()), writer_(writer) {
    const Span window = selection.window();
    check(OTF2_GlobalDefWriter_WriteClockProperties(writer_, 1'000'000'000, window.begin,
                                                    window.length(), OTF2_UNDEFINED_TIMESTAMP));
    check(OTF2_GlobalDefWriter_WriteParadigm(writer_, OTF2_PARADIGM_MPI, text("MPI"),
                                             OTF2_PARADIGM_CLASS_PROCESS));
  }

  void write_attributes() {
    const auto write = [this](foreign::Attribute ref, const char* name, OTF2_Type type) {
      const OTF2_StringRef label = text(name);
      check(OTF2_GlobalDefWriter_WriteAttribute(writer_, ref, label, label, type));
    };
    write(foreign::kCallSite, "call site", OTF2_TYPE_CALLING_CONTEXT);
    write(foreign::kWholeCall, "nothing nested", OTF2_TYPE_UINT8);
    write(foreign::kPollCount, "failed polls", OTF2_TYPE_UINT64);
    write(foreign::kPollsEnd, "polling until", OTF2_TYPE_UINT64);
    write(foreign::kPartKind, "kind", OTF2_TYPE_UINT8);
    write(foreign::kPartDetail, "mode", OTF2_TYPE_UINT8);
    write(foreign::kPartRequest, "request", OTF2_TYPE_UINT32);
    write(foreign::kPartPeer, "peer", OTF2_TYPE_INT32);
    write(foreign::kPartTag, "tag or members", OTF2_TYPE_INT32);
    write(foreign::kPartComm, "communicator", OTF2_TYPE_COMM);
    write(foreign::kTeam, "team", OTF2_TYPE_UINT64);
    for (OTF2_ParameterRef kind = 0; kind < kPartKindCount; ++kind) {
      const std::string name(part_name(static_cast<PartKind>(kind)));
      check(OTF2_GlobalDefWriter_WriteParameter(writer_, kind, text(name + " (bytes)"),
                                                OTF2_PARAMETER_TYPE_UINT64));
    }
  }

  void write_processes() {
    const OTF2_StringRef machine = text("machine");
    check(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer_, 0, machine, machine,
                                                   OTF2_UNDEFINED_SYSTEM_TREE_NODE));
    std::map<std::string, OTF2_SystemTreeNodeRef> nodes{{"", 0}};
    for (const Rank rank : selection_.ranks()) {
      const auto [node, is_new] = nodes.try_emplace(run_.processes[rank].host, nodes.size());
      if (is_new) {
        check(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer_, node->second, text(node->first),
                                                       text("node"), 0));
      }
      check(OTF2_GlobalDefWriter_WriteLocationGroup(
          writer_, selection_.position(rank), text("MPI Rank " + std::to_string(rank)),
          OTF2_LOCATION_GROUP_TYPE_PROCESS, node->second, OTF2_UNDEFINED_LOCATION_GROUP));
    }
  }

  void write_locations(const std::vector<std::uint64_t>& events) {
    auto count = events.begin();
    for (const Rank rank : selection_.ranks()) {
      const Rank position = selection_.position(rank);
      if (!run_.processes[rank].recorded()) {
        check(OTF2_GlobalDefWriter_WriteLocation(writer_, position, text("not recorded"),
                                                 OTF2_LOCATION_TYPE_CPU_THREAD, 0, position));
      }
      for (const Thread& thread : run_.threads_of(rank)) {
        const std::string name = !thread.name.empty() ? thread.name
                                 : thread.number == 0 ? "Master thread"
                                                      : "Thread " + std::to_string(thread.number);
        const OTF2_LocationType type = thread.is_cpu ? OTF2_LOCATION_TYPE_CPU_THREAD
                                       : thread.calls.empty()
                                           ? OTF2_LOCATION_TYPE_METRIC
                                           : OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
        const OTF2_LocationRef location = location_of(position, thread.number);
        check(OTF2_GlobalDefWriter_WriteLocation(writer_, location, text(name), type, *count++,
                                                 position));
        write_properties(thread, location);
      }
    }
    std::map<const char*, int> told;
    for (const Warning& warning : selection_.warnings()) {
      const char* kind = warning.serious ? property::kLoss : property::kWarning;
      write_text(0, kind + std::to_string(told[kind]++), warning.text);
    }
    const format::Unrecorded unrecorded = selection_.unrecorded();
    int flags = 0;
    for (std::size_t bit = 0; bit < foreign::kUnrecordedFlags.size(); ++bit) {
      flags |= unrecorded.*foreign::kUnrecordedFlags[bit] ? 1 << bit : 0;
    }
    write_number(0, property::kUnrecorded, flags);
    if (!unrecorded.useful_time.empty())
      write_text(0, property::kNoUsefulTime, unrecorded.useful_time);
  }

  /// A site's calling context has the site's number, less one.
  void write_regions() {
    OTF2_RegionRef next = 0;
    std::map<std::string, OTF2_RegionRef> functions;
    const auto write = [&](const Region& region) {
      const auto [role, paradigm] = kind_of(region);
      const OTF2_StringRef name = text(region.name);
      check(OTF2_GlobalDefWriter_WriteRegion(
          writer_, next, name, name,
          text(foreign::region_description(region.activity, region.construct)), role, paradigm,
          OTF2_REGION_FLAG_NONE, text(region.file), region.line, region.line));
      functions.try_emplace(region.name, next++);
    };
    std::ranges::for_each(run_.regions, write);
    for (OTF2_CallingContextRef ref = 0; ref + 1 < run_.sites.size(); ++ref) {
      const Site& site = run_.sites[ref + 1];
      const std::string function =
          site.line == 0 && !site.module.empty() ? site_text(site) : site.function;
      if (!functions.contains(function)) write({{function}});
      check(OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer_, ref, text(site.file), site.line));
      check(OTF2_GlobalDefWriter_WriteCallingContext(writer_, ref, functions[function], ref,
                                                     OTF2_UNDEFINED_CALLING_CONTEXT));
    }
  }

  void write_communicators(const Inventory& inventory) {
    const auto write_group = [this](OTF2_GroupRef ref, OTF2_GroupType type,
                                    const Communicator& comm) {
      const std::vector<std::uint64_t> members(comm.members.begin(), comm.members.end());
      check(OTF2_GlobalDefWriter_WriteGroup(writer_, ref, text(""), type, OTF2_PARADIGM_MPI,
                                            OTF2_GROUP_FLAG_NONE, members.size(), members.data()));
    };
    write_group(0, OTF2_GROUP_TYPE_COMM_LOCATIONS, inventory.world());
    for (const auto& [key, comm] : inventory.communicators()) {
      const bool is_world = comm.ref == 0;
      const OTF2_StringRef name =
          text(is_world ? "MPI_COMM_WORLD" : "Comm " + std::to_string(comm.ref));
      write_group(comm.ref + 1, OTF2_GROUP_TYPE_COMM_GROUP, comm);
      check(OTF2_GlobalDefWriter_WriteComm(writer_, comm.ref, name, comm.ref + 1,
                                           is_world ? OTF2_UNDEFINED_COMM : 0,
                                           OTF2_COMM_FLAG_NONE));
      if (!comm.window) continue;
      check(OTF2_GlobalDefWriter_WriteRmaWin(writer_, *comm.window, name, comm.ref,
                                             OTF2_RMA_WIN_FLAG_NONE));
    }
  }

  void write_metrics(const Inventory& inventory) {
    for (const auto& [type, metric] : inventory.metrics()) {
      const std::string meaning(
          foreign::kMeaningDescriptions[static_cast<std::size_t>(metric.meaning)]);
      check(OTF2_GlobalDefWriter_WriteMetricMember(
          writer_, metric.ref, text(metric.name), text(meaning), OTF2_METRIC_TYPE_OTHER,
          metric.is_counter() ? OTF2_METRIC_ACCUMULATED_START : OTF2_METRIC_ABSOLUTE_POINT,
          metric.meaning == format::Meaning::real ? OTF2_TYPE_DOUBLE : OTF2_TYPE_UINT64,
          OTF2_BASE_DECIMAL, 0, text("#")));
      check(OTF2_GlobalDefWriter_WriteMetricClass(
          writer_, metric.ref, 1, &metric.ref, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU));
    }
  }

 private:
  OTF2_StringRef text(const std::string& whole) {
    constexpr std::size_t kMaxLength = 100'000;  // a record must fit a chunk
    const auto [known, is_new] = strings_.try_emplace(whole.substr(0, kMaxLength), strings_.size());
    if (is_new)
      check(OTF2_GlobalDefWriter_WriteString(writer_, known->second, known->first.c_str()));
    return known->second;
  }

  /// An absent property stands for 0.
  void write_number(OTF2_LocationRef location, const char* name, std::int64_t number,
                    bool even_zero = false) {
    if (number == 0 && !even_zero) return;
    check(
        OTF2_GlobalDefWriter_WriteLocationProperty(writer_, location, text(name), OTF2_TYPE_UINT64,
                                                   {.uint64 = static_cast<std::uint64_t>(number)}));
  }

  void write_text(OTF2_LocationRef location, const std::string& name, const std::string& value) {
    const OTF2_StringRef label = text(name);
    check(OTF2_GlobalDefWriter_WriteLocationProperty(writer_, location, label, OTF2_TYPE_STRING,
                                                     {.stringRef = text(value)}));
  }

  void write_properties(const Thread& thread, OTF2_LocationRef location) {
    const Span life = selection_.clip(thread.life);
    write_number(location, property::kBegin, life.begin, true);
    write_number(location, property::kEnd, life.end, true);
    write_number(location, property::kFate, static_cast<std::int64_t>(selection_.fate(thread)));
    write_number(location, property::kOrigin, static_cast<std::int64_t>(thread.origin));
    write_cpus(location, property::kThreadCpus, thread.cpus);
    const format::Milestones seen = selection_.milestones(thread);
    write_number(location, property::kWaitedForCpu, seen.waited_for_cpu);
    write_number(location, property::kCpuTime, seen.cpu_time);
    if (thread.number != 0) return;
    write_number(location, property::kInitBegin, seen.init_begin);
    write_number(location, property::kInitEnd, seen.init_end);
    write_number(location, property::kFinalizeBegin, seen.finalize_begin);
    write_number(location, property::kFinalizeEnd, seen.finalize_end);
    write_number(location, property::kPeakMemory, static_cast<std::int64_t>(seen.peak_memory));
    write_number(location, property::kCallCost, selection_.call_cost_ps(thread.rank).value_or(0));
    const Process& process = run_.processes[thread.rank];
    if (process.kept) {
      write_number(location, property::kKeptBegin, selection_.clip(*process.kept).begin, true);
      write_number(location, property::kKeptEnd, selection_.clip(*process.kept).end, true);
    }
    write_cpus(location, property::kCpus, process.cpus);
    write_number(location, property::kWithoutMpi, run_.worlds[process.world].without_mpi ? 1 : 0);
  }

  void write_cpus(OTF2_LocationRef location, const char* name,
                  std::span<const std::uint32_t> cpus) {
    std::string list;
    for (const std::uint32_t cpu : cpus) list += std::to_string(cpu) + " ";
    if (!list.empty()) write_text(location, name, list);
  }

  const Selection& selection_;
  const Run& run_;
  OTF2_GlobalDefWriter* writer_;
  std::map<std::string, OTF2_StringRef> strings_;
};

}  // namespace

void write_definitions(const Selection& selection, const Inventory& inventory,
                       const std::vector<std::uint64_t>& events, OTF2_GlobalDefWriter* writer) {
  DefinitionWriter definitions(selection, writer);
  definitions.write_attributes();
  definitions.write_processes();
  definitions.write_locations(events);
  definitions.write_regions();
  definitions.write_communicators(inventory);
  definitions.write_metrics(inventory);
}

}  // namespace parallax::exporting::otf2
