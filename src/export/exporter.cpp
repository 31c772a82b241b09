#include "export/exporter.h"

#include <fmt/core.h>

namespace parallax::exporting {
namespace {

namespace fs = std::filesystem;

/// Whether `inner` is `outer` or lies in it, by whatever links.
bool lies_in(const Path& inner, const Path& outer) {
  std::error_code absent;
  const Path wanted = fs::weakly_canonical(fs::absolute(outer), absent);  // it need not exist
  for (Path path = fs::weakly_canonical(fs::absolute(inner), absent); path.has_relative_path();
       path = path.parent_path()) {
    if (path == wanted || fs::equivalent(path, outer, absent)) return true;
  }
  return false;
}

std::uint64_t size_of(const Path& path) {
  if (!is_directory(path)) return file_size(path);
  std::uint64_t bytes = 0;
  for (const auto& entry : fs::directory_iterator(path)) bytes += size_of(entry.path());
  return bytes;
}

/// A folder beside the output, in which it is written first.
class Workshop {
 public:
  explicit Workshop(const Path& output) : folder_(temporary_name(output)) {
    std::error_code error;
    const Path parent = output.parent_path();
    if (!parent.empty() && fs::create_directories(parent, error)) new_parent_ = parent;
    if (!error) fs::create_directory(folder_, error);
    if (error) throw Error(fmt::format("cannot write {}: {}", output.string(), error.message()));
  }
  Workshop(const Workshop&) = delete;
  ~Workshop() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    if (!new_parent_.empty()) fs::remove(new_parent_, ignored);  // only if it stayed empty
  }

  Path place_of(const Path& output) const { return folder_ / output.filename(); }

 private:
  Path folder_;
  Path new_parent_;
};

}  // namespace

void check_destination(const Exporter& exporter, const Destination& destination) {
  if (destination.path.empty()) throw UsageError("-o takes the name of the output");
  for (const Path& output : exporter.outputs(destination.path)) {
    std::error_code absent;
    const fs::file_status status = fs::symlink_status(output, absent);
    for (const Path& input : destination.inputs) {
      if (lies_in(output, input) || (is_directory(status) && lies_in(input, output))) {
        throw Error(fmt::format("{} would change the input {}. Choose another output",
                                output.string(), input.string()));
      }
    }
    if (!exists(status)) continue;
    const bool is_blank = is_regular_file(status) && fs::is_empty(output);
    if (!is_blank && (is_symlink(status) || !exporter.wrote(output))) {
      throw Error(fmt::format(
          "{} exists, and is not an earlier export to {}, which is all that --force replaces. "
          "Choose another output, or remove it yourself",
          output.string(), exporter.name));
    }
    if (!destination.force) throw Error(output.string() + " exists. Use --force to replace it");
  }
}

Written export_run(const Exporter& exporter, const Selection& selection,
                   const Destination& destination) {
  if (selection.run().unrecorded.timeline &&
      (exporter.needs_timeline || !selection.has_all_time())) {
    throw Error(selection.run().path.string() +
                " is a profile without a timeline. It can only be exported whole, --to parallax");
  }
  check_destination(exporter, destination);
  const std::vector<Path> outputs = exporter.outputs(destination.path);
  const Workshop workshop(outputs.front());
  Progress progress("Writing " + outputs.front().filename().string());
  exporter.write(selection, workshop.place_of(outputs.front()), progress);

  check_destination(exporter, destination);  // writing may have taken minutes
  Written written{outputs.front()};
  // The file to open goes first and comes last, so that it never belongs to a mixture.
  if (outputs.size() > 1) {
    for (const Path& output : outputs) fs::remove_all(output);
  }
  for (auto output = outputs.rbegin(); output != outputs.rend(); ++output) {
    if (!exists(workshop.place_of(*output))) continue;
    fs::rename(workshop.place_of(*output), *output);
    written.bytes += size_of(*output);
  }
  return written;
}

std::vector<Path> single_file(const Path& path) {
  if (!path.has_filename()) throw UsageError("-o takes the name of a file, not " + path.string());
  return {path};
}

bool starts_with(const Path& file, std::string_view bytes) {
  if (!is_regular_file(file)) return false;
  std::string start;
  File::open(file).read(0, bytes.size(), start);
  return start == bytes;
}

}  // namespace parallax::exporting
