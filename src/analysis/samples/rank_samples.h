// One rank's samples within a window, added up by thread and stack.
#pragma once

#include "analysis/counter_line.h"
#include "analysis/samples/code_table.h"

namespace parallax {

struct SampleCost {
  std::uint64_t samples = 0;
  Nanos time = 0;        ///< of a processor
  Nanos in_regions = 0;  ///< the part that is also the self time of a region that `is_timed_code`
  CounterAmounts counters;

  SampleCost& operator+=(const SampleCost& other);
};

struct SampledStack {
  std::uint32_t thread = 0;   ///< an index into Run::threads
  std::vector<CodeId> lines;  ///< outermost first; not empty
  SampleCost cost;

  bool computes() const { return CodeTable::computes(lines.back()); }
};

/// Leaves out idle threads. An OpenMP worker's stack gets the callers that its master was seen to
/// have in the same function; if there are several, in proportion.
std::vector<SampledStack> sample_rank(const Run& run, const CodeTable& code, Rank rank,
                                      Span window);

/// Whether a region is a function or a named part of the program, whose time is known exactly.
bool is_timed_code(const Region& region);

}  // namespace parallax
