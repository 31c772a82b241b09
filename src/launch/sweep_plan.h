// Turns what the user asks of a sweep into the commands to run.
#pragma once

#include "format/records.h"

namespace parallax::launch {

using Parameter = format::RecordingRecord::Parameter;

/// From "NAME=VALUE". Throws a UsageError.
Parameter parse_parameter(const std::string& text);

/// As the user typed it. Lists have commas between their values.
struct SweepRequest {
  std::string ranks, threads, sizes;
  std::vector<std::string> others;  ///< NAME=LIST
  std::string launcher;
  bool weak = false;  ///< the lists of values go along with the list of ranks or threads
  std::vector<std::string> command;
};

struct SweepPoint {
  std::string name;  ///< of its folder
  std::vector<Parameter> parameters;
  std::vector<std::string> command;
  std::string threads;  ///< for OMP_NUM_THREADS; empty to leave that alone
};

/// Throws a UsageError.
std::vector<SweepPoint> plan_sweep(const SweepRequest& request);

}  // namespace parallax::launch
