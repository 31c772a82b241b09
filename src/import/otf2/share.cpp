#include "import/otf2/share.h"

#include <atomic>

#include "store/parallel.h"

namespace parallax::import::otf2 {
namespace {

namespace property = foreign::property;

std::optional<Span> span_property(const Location& location, const char* begin, const char* end) {
  if (!location.number(begin) || !location.number(end)) return std::nullopt;
  return Span{*location.number(begin), *location.number(end)};
}

/// An export says in properties what the events alone would leave to guessing.
void restore_state(const Location& location, format::ThreadStateRecord& state) {
  const auto number = [&](const char* name) { return location.number(name).value_or(0); };
  state.fate = static_cast<Fate>(std::min<Nanos>(number(property::kFate), Nanos(Fate::ended)));
  state.kept = span_property(location, property::kKeptBegin, property::kKeptEnd);
  state.milestones = {.init_begin = number(property::kInitBegin),
                      .init_end = number(property::kInitEnd),
                      .finalize_begin = number(property::kFinalizeBegin),
                      .finalize_end = number(property::kFinalizeEnd),
                      .waited_for_cpu = number(property::kWaitedForCpu),
                      .peak_memory = static_cast<std::uint64_t>(number(property::kPeakMemory)),
                      .cpu_time = number(property::kCpuTime)};
}

}  // namespace

void Findings::add(const Findings& more) {
  oddities += more.oddities;
  used_types.resize(std::max(used_types.size(), more.used_types.size()));
  for (std::size_t type = 0; type < more.used_types.size(); ++type) {
    used_types[type] |= more.used_types[type];
  }
}

Share::Share(const Path& anchor, RunWriter& writer)
    : archive_(anchor), writer_(writer), definitions_(read_definitions(archive_, writer)) {}

Looks Share::look_at(const std::vector<Rank>& ranks, bool has_local_definitions) {
  return look_at_locations(archive_, definitions_, ranks, has_local_definitions);
}

Findings Share::read(const std::vector<TaskGroup>& groups, Progress* progress) {
  std::uint64_t all_events = 0;
  for (const TaskGroup& group : groups) {
    for (const Task& task : group) all_events += task.start.events;
  }
  std::atomic<std::uint64_t> events_read = 0;
  const auto advance = [&](std::uint64_t events) {
    if (progress == nullptr) return;
    progress->show(static_cast<double>(events_read += events) / static_cast<double>(all_events));
  };
  Findings all;
  std::mutex mutex;
  parallel_for(groups.size(), [&](std::size_t index) {
    constexpr int kRequestBits = 20;  // keeps apart the requests of threads in different groups
    const TaskGroup& group = groups[index];
    Requests requests(1 + static_cast<RequestId>(group.front().location << kRequestBits));
    Findings found;
    for (const Task& task : group) {
      requests.begin_thread(&task == &group.back());
      found.add(read_location(task, requests, advance));
    }
    requests.count_leftovers(found.oddities);
    const std::lock_guard lock(mutex);
    all.add(found);
  });
  return all;
}

Findings Share::read_location(const Task& task, Requests& requests,
                              const std::function<void(std::uint64_t)>& advance) {
  const Location& location = definitions_.processes[task.rank].locations[task.location];
  const ThreadKind kind = !location.is_cpu     ? ThreadKind::device
                          : task.location == 0 ? ThreadKind::master
                                               : ThreadKind::worker;
  ThreadWriter out(writer_, task.thread, RunWriter::kUsualChunkRows);
  LocationReader reader({definitions_, task.rank, kind, task.start.clock, out, requests});
  if (task.start.events != 0)
    archive_.read_events(location.ref, callbacks_.table(), reader, advance);
  Nanos end = reader.finish();
  if (definitions_.dialect == Dialect::parallax) {
    restore_state(location, out.state());
    end = location.number(property::kEnd).value_or(end);
  }
  out.end(end);
  return {reader.oddities(), {reader.used_types().begin(), reader.used_types().end()}};
}

}  // namespace parallax::import::otf2
