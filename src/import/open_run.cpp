#include "import/open_run.h"

#include <fmt/core.h>

#include "import/importer.h"

namespace parallax {
namespace {

struct Trace {
  Path path;
  const import::Importer* importer;
};

std::optional<Trace> recognise(const Path& path) {
  for (const import::Importer& importer : import::importers()) {
    if (importer.recognises(path)) return Trace{path, &importer};
  }
  return std::nullopt;
}

Trace find_trace(const Path& path) {
  if (const std::optional<Trace> trace = recognise(path)) return *trace;
  std::vector<Trace> inside;
  if (is_directory(path)) {
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (const std::optional<Trace> trace = recognise(entry.path())) inside.push_back(*trace);
    }
  }
  if (inside.empty())
    throw Error(path.string() + " is not a run in any format that Parallax reads");
  std::ranges::sort(inside, {}, &Trace::path);
  if (inside.size() == 1) return inside.front();
  throw Error(fmt::format("{} holds {} traces. Name one, such as {}", path.string(), inside.size(),
                          inside.front().path.string()));
}

/// The program itself is part of the key, so an upgrade never meets an older importer's work.
std::uint64_t cache_key(const Trace& trace) {
  std::uint64_t key = fingerprint("/proc/self/exe");
  for (const Path& input : trace.importer->inputs(trace.path)) key = mix(key, fingerprint(input));
  return key;
}

Path converted(const Trace& trace, const Cache& cache) {
  const std::uint64_t key = cache_key(trace);
  if (const std::optional<Path> cached = cache.find(key, "plx")) return *cached;
  Path path = cache.place(key, "plx");
  Progress progress("Reading " + trace.path.filename().string());
  RunWriter writer(path, {.source = trace.importer->name});
  trace.importer->convert(trace.path, writer, progress);
  writer.finish();
  cache.trim(path);
  return path;
}

}  // namespace

Run open_run(const Path& path, const store::OpenOptions& options, const Cache& cache) {
  if (store::is_stored_run(path)) return store::open(path, options);
  const Trace trace = find_trace(path);
  Run run = store::open(converted(trace, cache), options);
  run.path = trace.path;
  return run;
}

}  // namespace parallax
