// Results go to standard output or to the files that the user names; all else to standard error.
#pragma once

#include <functional>

#include "store/run.h"

namespace parallax::cli {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

/// Throws an Error if standard output cannot take it.
void print(std::string_view result);

/// Refuses a mistake in the name of an output, before the slow part. A slip of the hand must not
/// replace a trace, so even `force` replaces only a file that `is_earlier`, which `kind` describes:
/// "an earlier HTML file".
void check_output_file(const Path& path, bool force, std::string_view kind,
                       bool (*is_earlier)(const Path&));

/// One line on standard error.
void say(std::string_view message);

/// Leaves out the serious ones if the result on standard output shows them already.
void warn(const std::vector<Warning>& warnings, bool serious_too = true);

/// Tells of the failure, and returns the exit status that it calls for.
int fail_with(const std::exception& error);

/// The exit status of `work`, whose failure is told at once. An exception would leave the other
/// ranks waiting.
int reported(const std::function<void()>& work);

}  // namespace parallax::cli
