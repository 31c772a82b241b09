#include "import/open_run.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <thread>

#include "import/find_trace.h"
#include "store/work_folder.h"

namespace parallax {
namespace {

namespace fs = std::filesystem;
using import::FoundTrace;
using namespace std::chrono_literals;

constexpr const char* kKind = "plx";

/// The program itself is part of the key, so an upgrade never meets an older importer's work.
std::uint64_t cache_key(const FoundTrace& trace) {
  std::uint64_t key = fingerprint("/proc/self/exe");
  for (const Path& input : trace.importer->inputs(trace.path)) key = mix(key, fingerprint(input));
  return key;
}

/// File times move in ticks, so a second write in the tick of the last would leave the key as it
/// is. Waits for a short tick to pass. Returns false if a long one has not.
bool let_inputs_settle(const FoundTrace& trace) {
  constexpr auto kShortTick = 12ms;
  constexpr auto kLongTick = 2s;
  std::chrono::nanoseconds wait{};
  for (const Path& input : trace.importer->inputs(trace.path)) {
    struct stat status {};
    if (::stat(input.c_str(), &status) != 0) continue;
    const auto age = std::chrono::system_clock::now().time_since_epoch() -
                     std::chrono::duration<double>(static_cast<double>(status.st_ctim.tv_sec)) -
                     std::chrono::nanoseconds(status.st_ctim.tv_nsec);
    if (status.st_ctim.tv_nsec == 0 && age < kLongTick) return false;
    if (age < kShortTick) wait = kShortTick;
  }
  std::this_thread::sleep_for(wait);
  return true;
}

/// Nothing if the entry is damaged, which is no fault of the user's trace.
std::optional<Run> open_entry(const Path& entry, const store::OpenOptions& options,
                              const Cache& cache) {
  try {
    Run run = store::open(entry, options, &cache);
    // Sites and regions are written last, and warnings about a damaged file name it.
    const Source& source = run.sources.front();
    const auto has_calls = [](const Thread& thread) { return !thread.calls.empty(); };
    const bool damaged = source.sites.empty() ||
                         (source.regions.empty() && std::ranges::any_of(run.threads, has_calls)) ||
                         std::ranges::any_of(run.warnings, [&](const Warning& warning) {
                           return warning.text.find(entry.string()) != std::string::npos;
                         });
    if (!damaged) return run;
  } catch (const UsageError&) {
    throw;
  } catch (const Error&) {
  }
  return std::nullopt;
}

Path convert(const FoundTrace& trace, const WorkFolder& work, Crew* crew) {
  Path path = work.path() / "run.plx";
  Progress progress("Reading " + trace.path.filename().string());
  RunWriter writer(path, {.source = trace.importer->name});
  trace.importer->convert(trace.path, writer, progress, crew);
  writer.finish();
  return path;
}

/// Opens a file that is about to lose its name. Its room is freed when the program ends.
Run open_once(const Path& file, store::OpenOptions options) {
  options.crew = nullptr;  // no other process can find it
  static std::mutex mutex;
  static std::deque<File> held;
  const std::lock_guard lock(mutex);
  const int descriptor = held.emplace_back(File::open(file)).descriptor();
  return store::open(fmt::format("/proc/self/fd/{}", descriptor), options);
}

Run convert_into_cache(const FoundTrace& trace, std::uint64_t key,
                       const store::OpenOptions& options, const Cache& cache) {
  const Path entry = cache.place(key, kKind);
  const WorkFolder work(cache.folder());
  const bool settled = let_inputs_settle(trace);
  const Path converted = convert(trace, work, options.crew);
  if (!settled || cache_key(trace) != key) return open_once(converted, options);
  std::error_code error;
  fs::permissions(converted, fs::perms::owner_read | fs::perms::owner_write, error);
  if (!error) fs::rename(converted, entry, error);
  if (error) return open_once(converted, options);
  cache.trim(entry);
  return store::open(entry, options, &cache);
}

Run convert_elsewhere(const FoundTrace& trace, const store::OpenOptions& options,
                      const std::string& obstacle) {
  const Path folder = temporary_folder();
  try {
    WorkFolder::sweep(folder);
    const WorkFolder work(folder);
    Run run = open_once(convert(trace, work, nullptr), options);
    run.warnings.push_back({fmt::format(
        "The next opening will be no faster: {}. Name another cache folder with --cache-dir.",
        obstacle)});
    return run;
  } catch (const WriteFailed& second) {
    throw Error(
        fmt::format("opening {} needs room on disk: {}, and {}. Name a folder with "
                    "--cache-dir",
                    trace.path.string(), obstacle, second.what()));
  }
}

Run open_trace(const FoundTrace& trace, const store::OpenOptions& options, const Cache& cache) {
  WorkFolder::sweep(cache.folder());
  const std::uint64_t key = cache_key(trace);
  if (const std::optional<Path> entry = cache.find(key, kKind)) {
    if (std::optional<Run> run = open_entry(*entry, options, cache)) return std::move(*run);
  }
  Run run;
  try {
    run = convert_into_cache(trace, key, options, cache);
  } catch (const WriteFailed& obstacle) {
    run = convert_elsewhere(trace, options, obstacle.what());
  }
  if (cache_key(trace) != key) {
    run.warnings.push_back({trace.path.string() + " changed while it was being read.", true});
    run.complete = false;
  }
  return run;
}

}  // namespace

Run open_run(const Path& path, const store::OpenOptions& options, const Cache& cache) {
  if (store::is_stored_run(path)) return store::open(path, options, &cache);
  const FoundTrace trace = import::find_trace(path);
  try {
    Run run = open_trace(trace, options, cache);
    run.path = trace.path;
    return run;
  } catch (const UsageError&) {
    if (!options.world) throw;
    // The store's own message would name the cache's file.
    throw UsageError(fmt::format("{} holds no program {}", path.string(), *options.world + 1));
  }
}

}  // namespace parallax
