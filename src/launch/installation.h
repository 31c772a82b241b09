// Finds the recorder beside the running program, and puts it into the environment.
#pragma once

#include "format/settings.h"
#include "store/file.h"

namespace parallax::launch {

/// `family` is "openmpi" or "mpich" for a back end, and empty for the preloaded library.
Path recorder_library(const std::string& family = "");

/// Makes every program that this process starts load the recorder.
void export_recorder(const format::Settings& settings);

/// The file that a shell would run for `command`.
std::optional<Path> find_program(const std::string& command);

/// Whether `program` is an executable that the dynamic loader never sees.
bool is_static_executable(const Path& program);

}  // namespace parallax::launch
