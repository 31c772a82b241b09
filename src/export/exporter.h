// What each format provides, and the one way to write it safely.
#pragma once

#include "export/selection.h"
#include "store/progress.h"

namespace parallax::exporting {

struct Exporter {
  const char* name;  ///< as `--to` takes it
  /// The files and folders that the output called `path` consists of, all in one folder. The first
  /// is the one to open.
  std::vector<Path> (*outputs)(const Path& path);
  /// Whether Parallax wrote `output`, which exists and is one of `outputs`, in this format.
  bool (*wrote)(const Path& output);
  /// Writes `first_output`, and the others beside it, into a folder that is empty.
  void (*write)(const Selection& selection, const Path& first_output, Progress& progress);
  bool needs_timeline = true;
  /// What the format loses of samples and of named values; null if nothing.
  const char* on_samples = nullptr;
  const char* on_named_values = nullptr;
};

/// What `exporter` loses of `run`.
std::vector<Warning> losses_of(const Exporter& exporter, const Run& run);

/// Throws a UsageError that lists the formats if there is none called `name`.
const Exporter& find_exporter(std::string_view name);

struct Destination {
  Path path;
  bool force = false;        ///< replace an earlier output of the same format
  std::vector<Path> inputs;  ///< files and folders that must stay untouched
};

/// Throws an Error if the export would destroy anything that it may not.
void check_destination(const Exporter& exporter, const Destination& destination);

struct Written {
  Path path;  ///< the one to open
  std::uint64_t bytes = 0;
};

/// The output appears only when it is complete. A failure leaves an earlier one as it was.
Written export_run(const Exporter& exporter, const Selection& selection,
                   const Destination& destination);

/// For an output that is one file.
std::vector<Path> single_file(const Path& path);
/// Whether `file` is a regular file that starts with `bytes`.
bool starts_with(const Path& file, std::string_view bytes);

}  // namespace parallax::exporting
