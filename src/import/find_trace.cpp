#include "import/find_trace.h"

#include <fmt/core.h>

#include <set>

namespace parallax::import {
namespace {

constexpr const char* kFormats =
    "a Parallax recording, a Paraver .prv or .prv.gz, an .otf2 anchor, a folder of TAU profiles or "
    "an mpiP report";

FoundTrace find_in_folder(const Path& folder) {
  const std::vector<FoundTrace> traces = traces_in(folder);
  if (traces.size() == 1) return traces.front();
  if (traces.empty()) {
    throw Error(fmt::format("{} holds no run. A run is {}", folder.string(), kFormats));
  }
  throw Error(fmt::format("{} holds {} traces. Name one, such as {}", folder.string(),
                          traces.size(), traces.front().path.string()));
}

[[noreturn]] void refuse(const Path& file) {
  const std::string name = file.string();
  const Path extension = file.extension();
  if (extension == ".pcf" || extension == ".row") {
    const Path plain = Path(file).replace_extension(".prv");
    const Path packed = Path(plain) += ".gz";
    const Path& trace = exists(plain) || !exists(packed) ? plain : packed;
    throw Error(fmt::format("{} holds only the names in a Paraver trace. The trace itself is {}{}",
                            name, trace.string(), exists(trace) ? "" : ", which is missing"));
  }
  if (extension == ".mpits" || extension == ".mpit") {
    throw Error(name + " is Extrae's output before merging. Make a .prv of it with mpi2prv");
  }
  if (is_regular_file(file) && is_empty(file)) throw Error(name + " is empty");
  throw Error(fmt::format("{} is not a run in any format that Parallax reads. A run is {}", name,
                          kFormats));
}

}  // namespace

std::optional<FoundTrace> recognise(const Path& path) {
  for (const Importer& importer : importers()) {
    if (importer.recognises(path)) return FoundTrace{path, &importer};
  }
  return std::nullopt;
}

std::vector<FoundTrace> traces_in(const Path& folder) {
  std::set<Path> entries;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) entries.insert(entry);
  std::vector<FoundTrace> traces;
  for (const Path& entry : entries) {
    // A compressed copy is the same trace, and macOS leaves "._NAME" beside what it copies.
    const bool is_copy = entry.extension() == ".gz" && entries.contains(folder / entry.stem());
    if (is_copy || entry.filename().string().starts_with('.')) continue;
    try {
      if (const std::optional<FoundTrace> trace = recognise(entry)) traces.push_back(*trace);
    } catch (const std::runtime_error&) {
      // What the user may not read is not the trace that they mean.
    }
  }
  return traces;
}

FoundTrace find_trace(const Path& path) {
  if (const std::optional<FoundTrace> trace = recognise(path)) return *trace;
  if (is_directory(path)) return find_in_folder(path);
  refuse(path);
}

}  // namespace parallax::import
