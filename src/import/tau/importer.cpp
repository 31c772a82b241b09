#include "import/tau/importer.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "format/archive.h"
#include "import/counter_names.h"
#include "import/tau/call_paths.h"
#include "import/tau/survey.h"
#include "import/tau/timer_name.h"
#include "import/text_lines.h"
#include "store/parallel.h"
#include "store/words.h"

namespace parallax::import::tau {
namespace {

constexpr const char* kName = "TAU";

/// One thread's file in each metric's folder, where it has one.
using ThreadFiles = std::vector<std::optional<ProfileFile>>;

std::string files_text(const std::vector<std::string>& names) {
  return count_text(names.size(), "file") + (names.size() == 1 ? " (" : " (such as ") +
         names.front() + ")";
}

class Converter {
 public:
  Converter(const Path& trace, RunWriter& writer, Progress& progress)
      : folder_(folder_of(trace)),
        metrics_(list_metric_folders(folder_)),
        survey_(survey(metrics_.empty() ? folder_ : metrics_.front(), progress, kSurveyShare)),
        writer_(writer),
        progress_(progress),
        paths_(writer) {}

  void convert() {
    constexpr std::size_t kThreadsAtOnce = 32;
    const std::vector<SurveyedThread>& threads = survey_.threads;
    writer_.describe({.source = kName, .command = words_of(threads.front().metadata.command)});
    for (std::size_t first = 0; first < threads.size(); first += kThreadsAtOnce) {
      std::vector<ThreadFiles> batch(std::min(kThreadsAtOnce, threads.size() - first));
      parallel_for(batch.size(), [&](std::size_t at) { batch[at] = read(threads[first + at]); });
      for (std::size_t at = 0; at < batch.size(); ++at) add_thread(threads[first + at], batch[at]);
      progress_.show(kSurveyShare + (1 - kSurveyShare) * static_cast<double>(first) /
                                        static_cast<double>(threads.size()));
    }
    define_counters();
    note_limits();
    note_oddities();
  }

 private:
  static constexpr double kSurveyShare = 0.25;

  ThreadFiles read(const SurveyedThread& thread) const {
    ThreadFiles files;
    for (const Path& folder : metrics_) {
      const Path path = folder / thread.file.name;
      const bool wanted = files.empty() || exists(path);
      files.push_back(wanted ? std::optional(read_profile_file(path)) : std::nullopt);
    }
    return files;
  }

  void add_thread(const SurveyedThread& thread, ThreadFiles& files) {
    const Metadata& metadata = thread.metadata;
    if (thread.is_master) {
      process_ = writer_.add_process({.rank = thread.rank,
                                      .world_size = survey_.ranks,
                                      .program = metadata.executable,
                                      .host = metadata.host});
    }
    ThreadWriter& out = writer_.add_thread({.process = process_,
                                            .begin = thread.begin,
                                            .name = thread.file.name,
                                            .is_cpu = thread.is_master || !metadata.on_gpu});
    metric_names_.resize(files.size());
    for (std::size_t metric = 0; metric < files.size(); ++metric) {
      const std::string name = (metrics_[metric] / thread.file.name).lexically_relative(folder_);
      if (!files[metric]) {
        missing_.push_back(name);
        continue;
      }
      if (metric_names_[metric].empty()) metric_names_[metric] = files[metric]->metric;
      if (metric_names_[metric] != files[metric]->metric) {
        throw Error(fmt::format("{}:1: it measures {}, but the files beside it measure {}",
                                (folder_ / name).string(), files[metric]->metric,
                                metric_names_[metric]));
      }
      if (files[metric]->cut_short) cut_short_.push_back(name);
      add_file(thread, *files[metric], metric == 0, out);
    }
    if (survey_.has_window && thread.init_end) {
      out.note_milestone(MpiRole::init, {*thread.init_end - *thread.init, *thread.init_end});
      if (thread.finalize) {
        out.note_milestone(MpiRole::finalize, {thread.end() - *thread.finalize, thread.end()});
      } else if (!thread.lacks_timers) {
        unfinished_.push_back(thread.rank);
      }
    }
    out.end(thread.end());
  }

  /// Totals and user events come from the first metric; the others repeat the events.
  void add_file(const SurveyedThread& thread, ProfileFile& file, bool is_first, ThreadWriter& out) {
    impossible_values_ += file.impossible_values;
    if (file.impossible_values != 0) overflowed_.insert(file.metric);
    ProfileChunk timers = paths_.timers(file, !thread.is_master && thread.has_barriers);
    ProfileChunk samples = paths_.samples(file);
    if (!is_first || !file.is_time) timers.metric = samples.metric = file.metric;
    if (is_first) {
      out.state().totals = paths_.totals(timers, file.is_time);
      add_messages(file, *out.state().totals);
      timers.events = std::move(file.events);
      for (const Timer& timer : file.timers) {
        const TimerKind kind = kind_of(timer);
        split_rows_ += kind == TimerKind::split ? 1 : 0;
        if (kind == TimerKind::function && is_throttled(timer)) {
          throttled_.insert(region_of(timer.name).name);
        }
      }
    }
    out.add(timers);
    if (!samples.paths.empty()) out.add(samples);
  }

  /// TAU_TRACK_MESSAGE gives the first event, and TAU_COMM_MATRIX one for each receiver.
  void add_messages(const ProfileFile& file, std::vector<Total>& totals) {
    constexpr std::string_view kToAll = "Message size sent to all nodes";
    constexpr std::string_view kToOne = "Message size sent to node ";
    const auto sent = [](const EventSummary& event, Rank peer) {
      const double bytes = std::clamp(event.mean * static_cast<double>(event.count), 0.0, 1e18);
      return Total{TotalKind::sent_to,
                   static_cast<std::uint32_t>(peer),
                   0,
                   0,
                   event.count,
                   static_cast<std::uint64_t>(std::llround(bytes))};
    };
    knows_sends_ |= file.metadata.tracks_messages;
    const auto all = std::ranges::find(file.events, kToAll, &EventSummary::name);
    if (all == file.events.end()) return;
    knows_sends_ = true;
    std::vector<Total> by_peer;
    std::uint64_t count = 0;
    for (const EventSummary& event : file.events) {
      if (!event.name.starts_with(kToOne)) continue;
      const std::optional<std::uint64_t> peer = parse_digits(event.name.substr(kToOne.size()));
      if (!peer || *peer >= static_cast<std::uint64_t>(survey_.ranks)) continue;
      by_peer.push_back(sent(event, static_cast<Rank>(*peer)));
      count += event.count;
    }
    if (count != all->count) {
      knows_peers_ = false;
      by_peer = {sent(*all, kNoRank)};
    }
    totals.insert(totals.end(), by_peer.begin(), by_peer.end());
  }

  void define_counters() {
    format::EventTypesRecord counters;
    for (const std::string& name : metric_names_) {
      // The sum of a counter that overflowed would be too small.
      if (is_wall_clock(name) || overflowed_.contains(name)) continue;
      counters.types.push_back({counters.types.size(), name, counter_meaning(name)});
    }
    writer_.add(format::encode(counters));
  }

  void note_limits() {
    const SurveyedThread& first = survey_.threads.front();
    const bool knows_sends = knows_sends_ && cut_short_.empty();
    writer_.note(fmt::format("A TAU profile has no timeline, so waits and their causes are "
                             "unavailable.{}",
                             !first.calls_mpi || (knows_sends_ && knows_peers_)
                                 ? ""
                                 : " TAU_COMM_MATRIX=1 would record who sent what to whom."),
                 false,
                 {.sends = !knows_sends,
                  .partners = true,
                  .timeline = true,
                  .peers = !knows_sends || !knows_peers_,
                  .time = !first.is_time,
                  .useful_time = survey_.why_no_useful_time});
    if (first.init && first.is_time && survey_.why_no_useful_time.empty()) {
      writer_.note(
          "TAU does not say when MPI_Init and MPI_Finalize were called. The window leaves out "
          "their "
          "own time and the start-up that other ranks waited for, but no other work before or "
          "after them.");
    }
  }

  void note_oddities() {
    const auto note_files = [&](const std::vector<std::string>& names, const char* text,
                                bool lost) {
      if (!names.empty()) writer_.note(text + files_text(names) + ".", lost);
    };
    note_files(cut_short_, "Cut short, and read as far as possible: ", true);
    note_files(missing_, "Missing from a metric's folder: ", true);
    note_files(survey_.stale, "Left out, as remains of an earlier run: ", false);
    note_files(survey_.unranked, "Left out, as from a process without an MPI rank: ", false);
    if (metrics_.front() == folder_ && !list_multi_folders(folder_).empty()) {
      writer_.note("The MULTI__ folders beside these files are another run's, and were left out.");
    }
    if (!unfinished_.empty()) {
      writer_.note(fmt::format("MPI_Finalize was not called on {}: the job ended early.",
                               ranks_text(unfinished_)),
                   true);
    }
    if (!throttled_.empty()) {
      writer_.note(fmt::format(
          "TAU throttled {}, such as {}: later calls are not counted, and their time is the "
          "caller's.",
          count_text(throttled_.size(), "function"), *throttled_.begin()));
    }
    if (split_rows_ != 0) {
      writer_.note(fmt::format("Left out, as parts of other timers by call site or parameter: {}.",
                               count_text(split_rows_, "row")));
    }
    if (impossible_values_ != 0) {
      writer_.note(fmt::format("Ignored, as negative, overflowed or not a number: {}.",
                               count_text(impossible_values_, "value")));
    }
  }

  Path folder_;
  std::vector<Path> metrics_;
  Survey survey_;
  RunWriter& writer_;
  Progress& progress_;
  PathBuilder paths_;
  std::uint32_t process_ = 0;
  std::vector<std::string> metric_names_;
  bool knows_sends_ = false;
  bool knows_peers_ = true;

  std::vector<std::string> cut_short_, missing_;
  std::vector<Rank> unfinished_;
  std::set<std::string> throttled_, overflowed_;
  std::uint64_t split_rows_ = 0;
  std::uint64_t impossible_values_ = 0;
};

bool recognises(const Path& trace) {
  if (is_directory(trace)) return !list_metric_folders(trace).empty();
  return ThreadId::parse(trace.filename().string()).has_value();
}

std::vector<Path> inputs(const Path& trace) {
  std::vector<Path> files = list_multi_folders(folder_of(trace));
  for (const Path& folder : list_metric_folders(folder_of(trace))) {
    for (const ThreadFile& file : list_threads(folder)) files.push_back(folder / file.name);
  }
  return files;
}

void convert(const Path& trace, RunWriter& writer, Progress& progress, Crew* /*crew*/) {
  Converter(trace, writer, progress).convert();
}

}  // namespace

Importer importer() {
  return {kName, recognises, inputs, convert};
}

}  // namespace parallax::import::tau
