#include "import/otf2/importer.h"

#include <atomic>
#include <sstream>

#include "format/archive.h"
#include "import/otf2/location_reader.h"
#include "store/parallel.h"

namespace parallax::import::otf2 {
namespace {

namespace property = foreign::property;

std::optional<Span> span_property(const Location& location, const char* begin, const char* end) {
  if (!location.number(begin) || !location.number(end)) return std::nullopt;
  return Span{*location.number(begin), *location.number(end)};
}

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

class Converter {
 public:
  Converter(const Path& anchor, RunWriter& writer, Progress& progress)
      : archive_(anchor),
        writer_(writer),
        progress_(progress),
        definitions_(read_definitions(archive_, writer)),
        starts_(start_locations(archive_, definitions_, writer)),
        used_types_(definitions_.event_types.size()) {}

  /// Returns whether any location has events.
  bool convert() {
    const std::vector<std::vector<Task>> groups = add_threads();
    parallel_for(groups.size(), [&](std::size_t index) { read_group(groups[index]); });

    format::EventTypesRecord used;
    for (std::size_t type = 0; type < used_types_.size(); ++type) {
      if (used_types_[type]) used.types.push_back(definitions_.event_types[type]);
    }
    writer_.add(format::encode(used));
    if (definitions_.mpi_ranks != 0) {
      oddities_[Oddity::process_outside_mpi] = starts_.size() - definitions_.mpi_ranks;
    }
    oddities_.tell(definitions_, writer_);
    restore_warnings(definitions_.processes.front().locations.front(), writer_);
    return !groups.empty();
  }

 private:
  struct Task {
    Rank rank;
    std::size_t thread;
    ThreadWriter* writer;
  };

  /// Threads that may share requests form a group, which one worker reads.
  std::vector<std::vector<Task>> add_threads() {
    std::vector<std::vector<Task>> groups;
    for (Rank rank = 0; rank < static_cast<Rank>(starts_.size()); ++rank) {
      const std::uint32_t process = writer_.add_process(process_record(definitions_, rank));
      for (std::size_t thread = 0; thread < starts_[rank].size(); ++thread) {
        const Location& location = definitions_.processes[rank].locations[thread];
        const LocationStart& start = starts_[rank][thread];
        oddities_[Oddity::wrong_event_count] += start.events != location.claimed_events ? 1 : 0;
        oddities_[Oddity::empty_location] += start.first ? 0 : 1;
        if (!start.first) continue;
        all_events_ += start.events;
        const bool shares = definitions_.mpi_ranks > 1 &&
                            definitions_.dialect != Dialect::parallax && !groups.empty() &&
                            groups.back().back().rank == rank;
        if (!shares) groups.emplace_back();
        groups.back().push_back(
            {rank, thread,
             &writer_.add_thread({0, process, *start.first, location.name, location.is_cpu,
                                  origin_of(location, thread, definitions_.dialect),
                                  cpus_property(location, property::kThreadCpus)})});
      }
    }
    return groups;
  }

  void read_group(const std::vector<Task>& tasks) {
    constexpr int kRequestBits = 20;  // keeps apart the requests of threads in different groups
    Requests requests(1 + static_cast<RequestId>(tasks.front().thread << kRequestBits));
    for (const Task& task : tasks) {
      requests.begin_thread(&task == &tasks.back());
      read_location(task, requests);
    }
    const std::lock_guard lock(mutex_);
    requests.count_leftovers(oddities_);
  }

  void read_location(const Task& task, Requests& requests) {
    const Location& location = definitions_.processes[task.rank].locations[task.thread];
    const LocationStart& start = starts_[task.rank][task.thread];
    const ThreadKind kind = !location.is_cpu   ? ThreadKind::device
                            : task.thread == 0 ? ThreadKind::master
                                               : ThreadKind::worker;
    LocationReader reader({definitions_, task.rank, kind, start.clock, *task.writer, requests});
    if (start.events != 0) {
      archive_.read_events(location.ref, callbacks_.table(), reader, [this](std::uint64_t events) {
        progress_.show(static_cast<double>(events_read_ += events) /
                       static_cast<double>(all_events_));
      });
    }
    Nanos end = reader.finish();
    if (definitions_.dialect == Dialect::parallax) {
      restore_state(location, task.writer->state());
      end = location.number(property::kEnd).value_or(end);
    }
    task.writer->end(end);

    const std::lock_guard lock(mutex_);
    oddities_ += reader.oddities();
    for (std::size_t type = 0; type < used_types_.size(); ++type) {
      if (reader.used_types()[type]) used_types_[type] = true;
    }
  }

  Archive archive_;
  RunWriter& writer_;
  Progress& progress_;
  const Definitions definitions_;
  const std::vector<std::vector<LocationStart>> starts_;
  const EventCallbacks<LocationReader> callbacks_ = LocationReader::callbacks();
  std::uint64_t all_events_ = 0;
  std::atomic<std::uint64_t> events_read_ = 0;
  std::mutex mutex_;
  Oddities oddities_;
  std::vector<bool> used_types_;
};

void convert(const Path& anchor, RunWriter& writer, Progress& progress) {
  if (!Converter(anchor, writer, progress).convert()) {
    throw Error(anchor.string() + " holds no events");
  }
}

}  // namespace

Importer importer() {
  return {"OTF2", is_anchor, archive_files, convert};
}

}  // namespace parallax::import::otf2
