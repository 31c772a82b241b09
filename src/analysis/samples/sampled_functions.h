// The time and counters of each function by thread, from the samples that were computing.
#pragma once

#include "analysis/samples/rank_samples.h"

namespace parallax {

struct SampledFunction {
  struct OnThread {
    std::uint32_t thread = 0;  ///< an index into Run::threads
    SampleCost self;
    Nanos total = 0;
  };
  std::string name;
  /// The program's line with most of its self time. For a library's function it is in the caller.
  SourceLocation hottest_line;
  bool of_program = false;  ///< otherwise it is a library's, and its self time is all of the call
  SampleCost self;          ///< over all functions, these add up to all computing
  Nanos total = 0;          ///< with the computing below it
  std::vector<OnThread> threads;  ///< in the run's order; only those that ran it
};

/// Most self time first. Empty for a run without samples.
std::vector<SampledFunction> sample_functions(const Run& run, Span window, bool by_thread = true);

}  // namespace parallax
