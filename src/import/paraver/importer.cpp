#include "import/paraver/importer.h"

#include <fmt/core.h>
#include <strings.h>

#include <utility>

#include "foreign/extrae.h"
#include "import/paraver/facts.h"
#include "import/paraver/timeline.h"
#include "store/parallel.h"
#include "store/words.h"

namespace parallax::import::paraver {
namespace {

using namespace extrae;

/// Of the progress bar.
constexpr double kFirstPassShare = 0.55;

bool has_extension(const Path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

Path without_gz(const Path& path) {
  return has_extension(path, ".gz") ? path.parent_path() / path.stem() : path;
}

bool recognises(const Path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;
  if (has_extension(without_gz(path), ".prv")) return true;
  constexpr std::string_view kStart = "#Paraver (";
  std::string start;
  File::open(path).read(0, kStart.size(), start);
  return start == kStart;
}

/// The file beside the trace that has the extension `lower`, or `upper` if only that is there.
Path companion(const Path& trace, const char* lower, const char* upper) {
  const Path stem = without_gz(trace);
  Path usual = Path(stem).replace_extension(lower);
  for (const Path& path : {usual, Path(stem).replace_extension(upper), Path(usual) += ".gz"}) {
    std::error_code ignored;
    if (exists(path, ignored)) return path;
  }
  return usual;
}

std::vector<Path> inputs(const Path& trace) {
  return {trace, companion(trace, ".pcf", ".PCF"), companion(trace, ".row", ".ROW")};
}

std::string name_or(const std::vector<std::string>& names, std::uint64_t index,
                    const std::string& otherwise) {
  return index < names.size() ? names[index] : otherwise;
}

Span life_of(const ThreadFacts& facts, Nanos end) {
  const Nanos begin = std::min(facts.life.begin, end);
  return {begin, std::clamp(facts.life.end, begin, end)};
}

Origin origin_of(const Trace& trace, std::uint32_t thread) {
  if (const std::uint64_t flags = trace.records.threads[thread].flags; (flags & kExported) != 0) {
    return static_cast<Origin>(
        std::min(flags / kOriginUnit, static_cast<std::uint64_t>(Origin::library)));
  }
  if (trace.header.number_of(thread) == 0) return Origin::main;
  return trace.names.types.contains(kParallel) ? Origin::openmp : Origin::unknown;
}

std::vector<ThreadWriter*> declare_threads(const Path& path, const Trace& trace, Nanos end,
                                           RunWriter& writer) {
  const Header& header = trace.header;
  std::vector<bool> program_runs(header.programs.size(), !trace.has_states);
  for (std::uint32_t thread = 0; thread < header.threads(); ++thread) {
    if (trace.records.threads[thread].has_states) program_runs[header.program_of(thread)] = true;
  }
  // Analyses hold a chunk of every thread at once.
  const std::uint32_t chunk_rows =
      std::clamp((1U << 22) / header.threads(), 512U, RunWriter::kUsualChunkRows);
  const bool exported = (trace.records.flags & kExported) != 0;
  std::vector<ThreadWriter*> threads;
  for (std::uint32_t number = 0; number < header.tasks.size(); ++number) {
    const Header::Task& task = header.tasks[number];
    const std::string stem = without_gz(path).stem();
    const std::uint32_t process = writer.add_process(
        {.world = task.program,
         .rank = header.world_rank(number),
         .world_size = static_cast<Rank>(header.programs[task.program].tasks),
         .program =
             name_or(trace.names.programs, task.program,
                     task.program == 0 ? stem : fmt::format("application {}", task.program + 1)),
         .host = name_or(trace.names.nodes, task.node - 1, ""),
         .without_mpi = (trace.records.threads[task.first_thread].flags & kWithoutMpi) != 0});
    while (threads.size() < task.first_thread + task.threads) {
      const ThreadFacts& facts = trace.records.threads[threads.size()];
      const bool is_cpu = exported ? (facts.flags & kNotCpu) == 0 : program_runs[task.program];
      threads.push_back(&writer.add_thread(
          {.process = process,
           .begin = life_of(facts, end).begin,
           .name = name_or(trace.names.threads, threads.size(), ""),
           .is_cpu = is_cpu,
           .origin = origin_of(trace, static_cast<std::uint32_t>(threads.size()))},
          chunk_rows));
      threads.back()->state().fate = facts.fate;
    }
  }
  for (std::size_t program = 0; program < program_runs.size() && !exported; ++program) {
    if (program_runs[program]) continue;
    writer.note(fmt::format(
        "Application {} ({}) has events but no states, like a monitor. Efficiency leaves it out.",
        program + 1, count_text(header.programs[program].tasks, "task")));
  }
  return threads;
}

/// Returns when the trace ends.
Nanos note_extent(const Path& path, const Trace& trace, RunWriter& writer) {
  const Records& records = trace.records;
  if (records.cut_at) {
    // What began before the cut says nothing of the other threads after it.
    const Nanos end = records.extent.last_begin;
    writer.note(
        fmt::format("{} is cut short at line {}, {} into a run of {}.", path.filename().string(),
                    *records.cut_at, duration_text(end), duration_text(trace.header.end)),
        true);
    return end;
  }
  const Nanos end = records.extent.last_end;
  if (end != trace.header.end) {
    writer.note(
        fmt::format("The header says that the trace ends at {} ns, but its records end at "
                    "{} ns. The records count.",
                    count_text(trace.header.end), count_text(end)));
  }
  return end;
}

void note_what_is_lacking(const Trace& trace, RunWriter& writer) {
  const std::uint64_t flags = trace.records.flags;
  const bool exported = (flags & kExported) != 0;
  if (!trace.has_states && !exported) {
    writer.note("The trace has no states, so all time outside MPI and OpenMP counts as useful.");
  }
  if ((flags & kIncomplete) != 0) writer.note("The run was incomplete when exported.", true);
  writer.note("", false,
              {.sends = (flags & kLacksSends) != 0,
               .partners = (flags & kLacksPartners) != 0,
               .polls = !exported || (flags & kLacksPolls) != 0,
               .devices = (flags & kLacksDevices) != 0});
}

void convert(const Path& path, RunWriter& writer, Progress& progress, Crew* /*crew*/) {
  TextSource source(path);
  Tally tally;
  const Header header = read_header(source, tally);
  const std::vector<Path> files = inputs(path);
  const Names names = read_names(files[1], files[2]);
  EventTable table(names);
  Oddities oddities;
  oddities.add(tally);
  const Path scratch_folder = writer.path().parent_path();
  Records records(header, scratch_folder);
  read_records(source, header, table, records, oddities, progress, kFirstPassShare);
  if (records.extent.last_end == 0 && header.end != 0) {
    fail_at(path, source.line() + 1, "the trace has no records");
  }

  const CollectiveIndex collectives(header, records, table, scratch_folder);
  const Trace trace{header,
                    names,
                    table,
                    records,
                    collectives,
                    oddities,
                    std::ranges::any_of(records.threads, &ThreadFacts::has_states)};
  const Nanos end = note_extent(path, trace, writer);
  if (end > 2 * kMaxTime / header.threads()) {
    throw Error(path.string() + " is too long: its threads' times add up to more than 140 years");
  }
  const std::vector<ThreadWriter*> threads = declare_threads(path, trace, end, writer);
  std::atomic<double> threads_done = 0;
  parallel_for(threads.size(), [&](std::size_t thread) {
    double shown = 0;
    const auto show = [&](Nanos time) {
      const double done = static_cast<double>(time + 1) / static_cast<double>(end + 1);
      const double all = threads_done += done - std::exchange(shown, done);
      progress.show(kFirstPassShare + (1 - kFirstPassShare) * all / header.threads());
    };
    write_timeline(trace, static_cast<std::uint32_t>(thread), life_of(records.threads[thread], end),
                   writer, *threads[thread], show);
    show(end);
  });
  for (const std::string& note : names.notes) writer.note(note);
  note_what_is_lacking(trace, writer);
  // An exported run's gaps and holes are its own, and are told as such.
  if ((records.flags & kExported) == 0) oddities.tell(writer);
  table.write(writer);
  write_facts(header, names, table, writer);
}

}  // namespace

Importer importer() {
  return {kFormatName, recognises, inputs, convert};
}

}  // namespace parallax::import::paraver
