// Samples as a timeline: each stands for the processor time just before it.
#pragma once

#include <functional>

#include "analysis/samples/code_table.h"

namespace parallax::timeline {

/// Gets a sample's span and its stack's lines, outermost first. The stack is not empty.
using SampleVisit = std::function<void(Span, std::span<const CodeId>)>;

/// In time order, for those that overlap `window`. Spans do not overlap.
void for_each_sampled_step(const Run& run, const CodeTable& code, const Thread& thread, Span window,
                           const SampleVisit& visit);

}  // namespace parallax::timeline
