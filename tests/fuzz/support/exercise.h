// What the fuzz targets share. Refusing an input with an Error is right; all else is a finding.
#pragma once

#include "store/file.h"

namespace parallax::fuzz {

/// `name` in a folder that lasts as long as the fuzzer.
Path scratch_path(const std::string& name);

/// Writes `bytes` to `scratch_path(name)`, creating the folders in `name`.
Path scratch_file(const std::string& name, std::string_view bytes);

/// Opens a run in Parallax's own format, analyses it and renders the results.
void exercise_run(const Path& path);

/// Converts `trace` with the importer called `format`. Then exercises the result.
void exercise_importer(std::string_view format, const Path& trace);

}  // namespace parallax::fuzz
