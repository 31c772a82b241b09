#include "export/otf2/inventory.h"

#include <numeric>
#include <set>

#include "export/part_names.h"
#include "store/chunk_reader.h"
#include "store/parallel.h"

namespace parallax::exporting::otf2 {
namespace {

/// Sorts before every key of a part.
constexpr CommKey kAllRanks = 0;

}  // namespace

void check(OTF2_ErrorCode code) {
  if (code == OTF2_SUCCESS) return;
  const std::string complaint = foreign::take_otf2_complaint();
  throw Error("cannot write the OTF2 archive: " +
              (complaint.empty() ? OTF2_Error_GetDescription(code) : complaint));
}

Inventory::Inventory(const Selection& selection) : selection_(selection) {
  std::mutex mutex;
  parallel_for(selection.threads().size(),
               [&](std::size_t index) { add(*selection.threads()[index], mutex); });
  std::vector<Rank>& all = communicators_[kAllRanks].members;
  all.resize(selection.ranks().size());
  std::iota(all.begin(), all.end(), 0);

  OTF2_CommRef next_comm = 0;
  OTF2_RmaWinRef next_window = 0;
  for (auto& [key, comm] : communicators_) {
    comm.ref = next_comm++;
    if (comm.window) comm.window = next_window++;
    std::ranges::sort(comm.members);
    comm.members.erase(std::unique(comm.members.begin(), comm.members.end()), comm.members.end());
  }
  OTF2_MetricRef next_metric = 0;
  for (auto& [type, metric] : metrics_) metric = {next_metric++, "type " + std::to_string(type)};
  for (const EventType& type : selection.run().event_types) {
    const auto used = metrics_.find(type.id);
    if (used == metrics_.end() || type.meaning == format::Meaning::state) continue;
    used->second.name = type.name;
    used->second.meaning = type.meaning;
  }
}

CommKey Inventory::key_of(const Part& part, Rank rank) const {
  if (part.comm == kWorldComm && selection_.run().worlds.size() == 1) return kAllRanks;
  // Every rank may have the same key for a communicator that holds itself alone.
  return part.kind == PartKind::collective && part.tag == 1 ? mix(part.comm, rank) : part.comm;
}

void Inventory::add(const Thread& thread, std::mutex& mutex) {
  std::set<std::pair<CommKey, Rank>> members;
  std::set<CommKey> windows;
  const auto add_parts = [&](std::span<const Part> parts) {
    for (const Part& part : parts) {
      if (part.kind == PartKind::team) continue;
      const CommKey key = key_of(part, thread.rank);
      if (part.kind == PartKind::put || part.kind == PartKind::get) windows.insert(key);
      if (key == kAllRanks) continue;
      members.emplace(key, selection_.position(thread.rank));
      if (has_peer(part)) members.emplace(key, selection_.position(part.peer));
    }
  };
  ChunkReader reader(selection_.run());
  CallChunk chunk;
  for (const ChunkRef& ref : thread.calls) {
    if (!ref.span.touches(selection_.window())) continue;
    reader.read(thread, ref, chunk);
    add_parts(chunk.parts);
  }
  if (thread.unfinished) add_parts(thread.unfinished->parts);
  std::set<std::uint64_t> types;
  std::vector<ValueRow> values;
  for (const ChunkRef& ref : thread.values) {
    if (!selection_.has_all_time() && !ref.span.touches(selection_.window())) continue;
    reader.read(thread, ref, values);
    for (const ValueRow& value : values) types.insert(value.type);
  }

  const std::lock_guard lock(mutex);
  for (const auto& [key, position] : members) {
    if (position >= 0) communicators_[key].members.push_back(position);
  }
  for (const CommKey key : windows) communicators_[key].window = 0;
  for (const std::uint64_t type : types) metrics_[type];
}

}  // namespace parallax::exporting::otf2
