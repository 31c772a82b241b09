#include "store/open.h"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "format/layout.h"
#include "store/losses.h"
#include "store/pauses.h"
#include "store/unended.h"
#include "store/words.h"
#include "store/worlds.h"

namespace parallax::store {
namespace {

/// Puts a catalog in order: ranks, threads, one clock.
class Assembler {
 public:
  /// `read_at` is the wall clock's time before any file was read.
  Assembler(Catalog& catalog, Depth depth, Nanos read_at, Run& run)
      : catalog_(catalog), has_chunks_(depth == Depth::everything), read_at_(read_at), run_(run) {}

  void add_world(const std::vector<StoredProcess*>& members) {
    const format::ProcessRecord& first = members.front()->record;
    const auto number = static_cast<std::uint32_t>(run_.worlds.size());
    const Rank first_rank = run_.ranks();
    if (run_.processes.size() + static_cast<std::size_t>(first.world_size) > kMaxThreads) {
      throw Error(fmt::format("{} has more than {} ranks", run_.path.string(), kMaxThreads));
    }
    run_.worlds.push_back(
        {first_rank, first.world_size, first.program, first.library, first.without_mpi});
    run_.processes.resize(run_.processes.size() + first.world_size, {.world = number});
    const std::size_t first_thread = run_.threads.size();
    for (StoredProcess* member : members) add_process(first_rank + member->record.rank, *member);
    for (Rank rank = first_rank; rank < run_.ranks(); ++rank) {
      if (!run_.processes[rank].recorded()) losses_.missing.push_back(rank);
    }
    const std::span threads = std::span(run_.threads).subspan(first_thread);
    if (has_chunks_ && first.clock != 0) mark_running(threads, read_at_);
    extend_unended(threads);
  }

  void finish(std::optional<Nanos> time) {
    // Recorded runs start at 0. Imported ones (clock 0) keep their own times.
    const bool own_times = run_.clock_ids.front() == 0;
    const Nanos origin = own_times ? 0 : life_span(run_.threads).begin;
    for (Rank rank = 0; rank < run_.ranks(); ++rank) {
      run_.processes[rank].shift -= origin;
      map_times(run_, rank, {-origin});
    }
    run_.span = life_span(run_.threads);
    refuse_overflowing_sums();
    if (run_.recording.ended_at) run_.job_end = *run_.recording.ended_at - origin;
    keep_one_stretch(run_, time);
    for (std::size_t index = 0; index < run_.threads.size(); ++index) {
      count_skipped(run_, stored_[index]->skipped, run_.threads[index]);
      note_losses(*stored_[index]->state, run_.threads[index]);
    }
    losses_.knows_holes = has_chunks_;
    describe_losses(catalog_, losses_, run_);
  }

 private:
  /// Analyses add up the times of all threads in Nanos.
  void refuse_overflowing_sums() const {
    double all = 0;
    for (const Thread& thread : run_.threads) {
      double in_totals = 0;
      for (const Total& total : thread.totals ? *thread.totals : std::span<const Total>()) {
        const bool is_time =
            total.kind <= TotalKind::failed_polls || total.kind >= TotalKind::pooled_calls;
        in_totals += is_time ? static_cast<double>(total.amount) : 0;
      }
      all += std::max(in_totals, static_cast<double>(thread.life.length()));
    }
    if (all >= static_cast<double>(kNever)) {
      throw Error(run_.path.string() + " holds more than 292 years of thread time");
    }
  }

  void add_process(Rank rank, StoredProcess& stored) {
    format::ProcessRecord& record = stored.record;
    // Processes that read one clock get one offset, so that their times stay exactly comparable.
    const auto [clock, is_new] =
        clocks_.try_emplace(record.clock, run_.clock_ids.size(), record.wall_clock_offset);
    if (is_new) run_.clock_ids.push_back(record.clock);

    Process& process = run_.processes[rank];
    process.first_thread = static_cast<std::uint32_t>(run_.threads.size());
    process.clock = clock->second.first;
    process.shift = clock->second.second;
    process.program = std::move(record.program);
    process.host = std::move(record.host);
    process.cpus = std::move(record.cpus);
    process.kept = record.kept;
    process.pauses = pauses_of(stored);
    process.call_cost_ps = record.call_cost_ps;
    for (StoredThread& thread : stored.threads) add_thread(rank, thread);
    find_bystanders(std::span(run_.threads).subspan(process.first_thread));
    map_times(run_, rank, {process.shift});
  }

  void add_thread(Rank rank, StoredThread& stored) {
    Process& process = run_.processes[rank];
    Thread& thread = run_.threads.emplace_back(std::move(stored.thread));
    thread.rank = rank;
    thread.number = process.thread_count++;
    stored_.push_back(&stored);

    Nanos known_until = thread.life.begin;
    for (const ChunkRef& chunk : thread.calls) {
      if (chunk.span.begin > known_until) thread.holes.push_back({known_until, chunk.span.begin});
      known_until = chunk.span.end;
    }
    const bool is_new = !stored.state && !run_.recording.ended_at &&
                        std::abs(read_at_ - thread.life.begin - process.shift) < kFirstSave;
    if (!stored.state) {
      stored.state = {.time = known_until, .fate = is_new ? Fate::last_seen : Fate::running};
    }
    const format::ThreadStateRecord& state = *stored.state;
    thread.life.end = std::max(known_until, state.time);
    thread.fate = state.fate;
    if (state.calls_end > known_until) thread.holes.push_back({known_until, state.calls_end});
    if (state.calls_end >= known_until) adopt_state(state, thread);
    adopt_milestones(state.milestones, process);
    if (state.milestones.cpu_time != 0) thread.cpu_time = state.milestones.cpu_time;
    if (state.milestones.waited_for_cpu != 0) {
      thread.waited_for_cpu = state.milestones.waited_for_cpu;
    }
    if (state.kept) process.kept = state.kept;
  }

  void adopt_state(const format::ThreadStateRecord& state, Thread& thread) {
    const Source& source = run_.sources[thread.source];
    const auto renumber = [&source](std::uint32_t& region, std::uint32_t& site) {
      site = source.site_of_call(site);
      region = region < source.regions.size() ? source.regions[region] : Source::kUndefined;
      return region != Source::kUndefined;
    };
    thread.unfinished = state.unfinished;
    if (thread.unfinished) {
      for (Part& part : thread.unfinished->parts) globalise(part, run_, thread.rank);
      if (!renumber(thread.unfinished->region, thread.unfinished->site)) thread.unfinished.reset();
    }
    thread.totals = state.totals;
    bool usable = true;
    for (Total& total : thread.totals ? std::span(*thread.totals) : std::span<Total>()) {
      if (total.kind == TotalKind::sent_to) {
        Part message{.peer = static_cast<Rank>(total.key)};
        globalise(message, run_, thread.rank);
        total.key = static_cast<std::uint32_t>(message.peer);
      } else if (total.kind == TotalKind::sent_size) {
        usable &= total.key <= 64;
      } else if (total.kind == TotalKind::activity) {
        usable &= total.key < kActivityCount && total.amount < kMaxTime;
      } else {
        usable &= renumber(total.key, total.subkey) && total.amount < kMaxTime;
      }
    }
    if (!usable) thread.totals.reset();
  }

  static void adopt_milestones(const format::Milestones& seen, Process& process) {
    if (seen.init_end != 0) process.init = {seen.init_begin, seen.init_end};
    if (seen.finalize_begin != 0) {
      process.finalize = {seen.finalize_begin, std::max(seen.finalize_begin, seen.finalize_end)};
      if (seen.waited_for_cpu != 0) process.waited_for_cpu = seen.waited_for_cpu;
    }
    if (seen.peak_memory != 0) {
      process.peak_memory = std::max(process.peak_memory.value_or(0), seen.peak_memory);
    }
  }

  void note_losses(const format::ThreadStateRecord& state, const Thread& thread) {
    const std::optional<Span>& kept = run_.processes[thread.rank].kept;
    Span wanted = kept.value_or(run_.span);
    // What a running thread did after it was read is not lost.
    if (thread.fate == Fate::saved && !thread.holes.empty() &&
        thread.holes.back().end == thread.life.end) {
      wanted.end = std::min(wanted.end, thread.holes.back().begin);
    }
    const bool has_gap =
        has_chunks_ && !run_.unrecorded.timeline &&
        std::ranges::any_of(thread.holes, [&](Span hole) { return wanted.overlap(hole) > 0; });
    // MPI_Finalize writes a thread's state at once, and its last calls with the next save.
    const bool awaits_save =
        has_gap && !run_.recording.ended_at && state.fate == Fate::last_seen &&
        thread.holes.size() == 1 &&
        (thread.calls.empty() || thread.calls.back().span.end <= thread.holes.front().begin);
    if (state.stop == format::Stop::size_limit) {
      losses_.size_limited.push_back(thread.rank);
    } else if (state.stop == format::Stop::write_failed) {
      losses_.write_failed[state.stop_errno].push_back(thread.rank);
    } else if (state.stop == format::Stop::recorder_failed) {
      losses_.recorder_failed.push_back(thread.rank);
    } else if (state.fate == Fate::saved || awaits_save) {
      losses_.saved_late.push_back(thread.rank);
    } else if (has_gap || state.fate == Fate::running) {
      losses_.with_gaps.push_back(thread.rank);
      const Path& file = run_.sources[thread.source].path;
      if (losses_.incomplete_files.size() < 64) losses_.incomplete_files.push_back(file);
    }
  }

  /// A thread that only watches or waits for the others has no share of the work to be judged by.
  static void find_bystanders(std::span<Thread> threads) {
    const auto cpu_time = [](const Thread& thread) { return thread.cpu_time.value_or(0); };
    const Nanos most = cpu_time(*std::ranges::max_element(threads, {}, cpu_time));
    const bool has_team = std::ranges::count(threads, Origin::openmp, &Thread::origin) != 0;
    for (Thread& thread : threads) {
      const bool is_judged =
          thread.origin == Origin::posix || (thread.origin == Origin::main && !has_team);
      thread.stands_by =
          thread.origin == Origin::library || (is_judged && cpu_time(thread) < most / 10);
      thread.is_cpu &= !thread.stands_by;
    }
  }

  /// A thread of a running job may have no buffer on disk for this long.
  static constexpr Nanos kFirstSave = 2'000'000'000;

  Catalog& catalog_;
  bool has_chunks_;
  Nanos read_at_;
  Run& run_;
  std::vector<const StoredThread*> stored_;  ///< as Run::threads
  Losses losses_;
  std::map<std::uint64_t, std::pair<std::uint32_t, Nanos>> clocks_;
};

void name_sites(Catalog& catalog, bool resolve, Run& run) {
  for (const std::string& path : resolve ? catalog.sites.resolve() : std::vector<std::string>()) {
    run.warnings.push_back(
        {path +
         " is missing or was rebuilt after the recording, so its calls have no source line."});
  }
  const std::vector<SiteId> numbers = catalog.sites.finish(run.sites);
  for (Source& source : run.sources) {
    for (SiteId& site : source.sites) site = numbers[site];
  }
  for (Region& region : run.regions) {
    if (region.named_by == kUnknownSite) continue;
    const Site& site = run.sites[numbers[std::exchange(region.named_by, kUnknownSite)]];
    region.name = site.function.empty() ? site_text(site) : site.function;
    region.file = site.file;
    region.line = site.line;
  }
}

[[noreturn]] void fail_empty(const Path& path, const Catalog& catalog) {
  for (const std::vector<Path>* files : {&catalog.damaged, &catalog.cut_short}) {
    if (!files->empty()) {
      throw Error(files->front().string() + " is damaged or cut short, and no rank can be read");
    }
  }
  std::string cause = catalog.notes.empty() ? "" : ". " + catalog.notes.front().text;
  if (cause.empty() && catalog.recording && !catalog.recording->ended_at && is_directory(path))
    cause = ". Its job is only starting, or was killed before the end of MPI_Init";
  throw EmptyRun(path.string() + " holds no recorded rank" + cause);
}

}  // namespace

bool is_stored_run(const Path& path) {
  if (!is_directory(path)) {
    std::string start;
    File::open(path).read(0, format::kMagic.size(), start);
    return start == format::kMagic || path.extension() == format::kFramesSuffix;
  }
  return std::ranges::any_of(std::filesystem::directory_iterator(path), [](const auto& entry) {
    return entry.path().extension() == format::kFramesSuffix;
  });
}

Run open(const Path& path, const OpenOptions& options, const Cache* cache) {
  const std::chrono::nanoseconds read_at = std::chrono::system_clock::now().time_since_epoch();
  Catalog catalog = read_catalog(path, options.depth, cache, options.crew);
  std::vector<std::vector<StoredProcess*>> worlds = group_by_world(catalog.processes);
  if (worlds.empty()) fail_empty(path, catalog);
  if (options.world) {
    if (*options.world >= worlds.size()) {
      throw UsageError(path.string() + " holds only " + count_text(worlds.size(), "program"));
    }
    worlds = {worlds[*options.world]};
  }

  Run run{.path = path, .bytes = catalog.bytes, .crew = options.crew};
  if (const std::string left_out = keep_main_programs(worlds); !left_out.empty()) {
    run.warnings.push_back({left_out});
  }
  run.recording = catalog.recording.value_or(format::RecordingRecord{.source = "Parallax"});
  if (!catalog.recording && is_directory(path)) {
    run.warnings.push_back({(path / format::kManifestName).string() +
                            " cannot be read: the command and the embedded symbols are unknown."});
  }
  run.regions = std::move(catalog.regions);
  run.event_types = std::move(catalog.event_types);
  run.sources = std::move(catalog.sources);
  for (const format::NoteRecord& note : catalog.notes) run.unrecorded |= note.unrecorded;
  name_sites(catalog, options.resolve_symbols, run);
  Assembler assembler(catalog, options.depth, read_at.count(), run);
  for (const std::vector<StoredProcess*>& world : worlds) assembler.add_world(world);
  assembler.finish(options.time);
  return run;
}

}  // namespace parallax::store
