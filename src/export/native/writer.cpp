#include "export/native/writer.h"

#include <atomic>

#include "export/sample_walk.h"
#include "export/walk.h"
#include "format/archive.h"
#include "store/parallel.h"
#include "store/run_writer.h"

namespace parallax::exporting::native {
namespace {

/// Marks an export, which --force may replace. A recording's id starts the names of its files.
constexpr std::string_view kId = "export";

/// Regions and sites keep their numbers.
void write_definitions(const Run& run, RunWriter& writer) {
  writer.add(format::encode(format::RegionsRecord{0, {run.regions.begin(), run.regions.end()}}));
  writer.add(format::encode(format::EventTypesRecord{run.event_types}));
  format::SitesRecord sites;
  std::map<std::string, std::pair<std::uint32_t, format::SymbolsRecord>> modules;
  for (const Site& site : std::span(run.sites).subspan(1)) {
    if (site.module.empty()) {
      sites.sites.push_back({.location = site});
      continue;
    }
    auto& [number, symbols] = modules[site.module];
    if (number == 0) number = static_cast<std::uint32_t>(modules.size());
    symbols.symbols.push_back({site.address, site, site.inlined_into, site.callee});
    sites.sites.push_back({number, site.address});
  }
  for (auto& [path, module] : modules) {
    const format::ModuleRecord record{module.first, {path}};
    module.second.module_identity = record.module.identity();
    writer.add(format::encode(record));
    writer.add(format::encode(module.second));
  }
  writer.add(format::encode(sites));
}

format::ProcessRecord process_record(const Selection& selection, Rank rank) {
  const Process& process = selection.run().processes[rank];
  const World& world = selection.run().worlds[process.world];
  return {.world = process.world,
          .rank = rank - world.first_rank,
          .world_size = world.size,
          .program = process.program,
          .library = world.library,
          .host = process.host,
          .cpus = process.cpus,
          .kept = process.kept,
          .call_cost_ps = selection.call_cost_ps(rank),
          .without_mpi = world.without_mpi};
}

class ThreadCopier {
 public:
  ThreadCopier(const Selection& selection, const Thread& thread, ThreadWriter& writer)
      : selection_(selection),
        thread_(thread),
        writer_(writer),
        reader_(selection.run()),
        first_rank_(
            selection.run().worlds[selection.run().processes[thread.rank].world].first_rank) {}

  void copy(const LooseEnds* loose_ends, RunWriter& run) {
    // A profile's one hole is written by its totals.
    if (!thread_.calls.empty() || !thread_.totals || !selection_.has_all_time()) {
      CallWalk calls(selection_, thread_, reader_, loose_ends);
      while (const Step* step = calls.next()) copy_step(*step);
    }
    copy_table<StateRow>();
    copy_table<ValueRow>();
    copy_table<MessageRow>();
    for_each_sample_chunk(selection_, thread_, reader_,
                          [&](const SampleChunk& chunk) { writer_.add(chunk); });

    format::ThreadStateRecord& state = writer_.state();
    state.fate = selection_.fate(thread_);
    state.milestones = selection_.milestones(thread_);
    if (selection_.has_all_time()) {
      copy_profiles();
      state.totals = thread_.totals;
      for (Total& total : state.totals ? std::span(*state.totals) : std::span<Total>()) {
        if (total.kind == TotalKind::sent_to) total.key = in_world(static_cast<Rank>(total.key));
      }
      const std::span counts = in_world(thread_.skipped.counts);
      if (!counts.empty() || !thread_.skipped.complete) {
        run.add(format::encode(format::SkippedRecord{
            state.thread, {counts.begin(), counts.end()}, thread_.skipped.complete}));
      }
    }
    writer_.end(selection_.clip(thread_.life).end);
  }

 private:
  Rank in_world(Rank peer) const { return peer < 0 ? peer : peer - first_rank_; }

  /// Stored peers count from the start of their own MPI program.
  std::span<const Part> in_world(std::span<const Part> parts) {
    if (first_rank_ == 0) return parts;
    parts_.assign(parts.begin(), parts.end());
    for (Part& part : parts_) {
      if (part.kind != PartKind::joined) part.peer = in_world(part.peer);
    }
    return parts_;
  }

  void copy_step(const Step& step) {
    const std::span<const Part> parts = in_world(step.parts);
    switch (step.kind) {
      case Step::Kind::call:
        return writer_.call(step.region, step.site, step.span, parts);
      case Step::Kind::polls:
        return writer_.polls(step.region, step.site, step.span, step.polls, step.inside, parts);
      case Step::Kind::enter:
        return writer_.enter(step.region, step.site, step.span.begin, parts);
      case Step::Kind::leave:
        return writer_.leave(step.span.begin, parts);
      case Step::Kind::hole:
        return writer_.skip(step.span);
      case Step::Kind::unfinished:
        while (writer_.depth() != 0) writer_.leave(step.span.begin);
        writer_.state().unfinished = {step.region,
                                      step.site,
                                      selection_.clip({thread_.unfinished->begin, kNever}).begin,
                                      {parts.begin(), parts.end()}};
    }
  }

  void copy_profiles() {
    ProfileChunk profile;
    for (const ChunkRef& ref : thread_.profiles) {
      reader_.read(thread_, ref, profile);
      writer_.add(profile);
    }
  }

  template <class Row>
  void copy_table() {
    for (TableWalk<Row> rows(selection_, thread_, reader_); rows.peek(); rows.pop()) {
      writer_.add(*rows.peek());
    }
  }

  const Selection& selection_;
  const Thread& thread_;
  ThreadWriter& writer_;
  ChunkReader reader_;
  Rank first_rank_;
  std::vector<Part> parts_;
};

void write(const Selection& selection, const Path& path, Progress& progress) {
  const Run& run = selection.run();
  format::RecordingRecord recording = run.recording;
  recording.id = kId;
  recording.ended_at = selection.window().end >= run.span.end ? run.job_end : std::nullopt;
  RunWriter writer(path, recording);
  write_definitions(run, writer);
  writer.note("", !run.complete, selection.unrecorded());
  for (const Warning& warning : selection.warnings()) writer.note(warning.text, warning.serious);
  std::vector<ThreadWriter*> threads;
  std::uint32_t process = 0;
  for (const Thread* thread : selection.threads()) {
    if (thread->number == 0) process = writer.add_process(process_record(selection, thread->rank));
    threads.push_back(
        &writer.add_thread({0, process, selection.clip(thread->life).begin, thread->name,
                            thread->is_cpu || thread->stands_by, thread->origin, thread->cpus}));
  }

  std::optional<LooseEnds> loose_ends;
  if (!selection.has_all_time()) loose_ends.emplace(selection, true);
  std::atomic<std::size_t> done = 0;
  parallel_for(threads.size(), [&](std::size_t index) {
    ThreadCopier(selection, *selection.threads()[index], *threads[index])
        .copy(loose_ends ? &*loose_ends : nullptr, writer);
    progress.show(static_cast<double>(++done) / static_cast<double>(threads.size()));
  });
  writer.finish();
}

bool wrote(const Path& output) {
  if (!starts_with(output, format::kMagic)) return false;
  // The first frame describes the recording, and starts with the length and text of its id.
  std::string id;
  File::open(output).read(sizeof(format::FrameHeader), kId.size() + 1, id);
  return id == static_cast<char>(kId.size()) + std::string(kId);
}

}  // namespace

Exporter exporter() {
  return {"parallax", single_file, wrote, write, false};
}

}  // namespace parallax::exporting::native
