// Names what holds the largest run back, or says why the data cannot.
#pragma once

#include "model/timed_terms.h"

namespace parallax::model {

/// The model needs its study, sample and halving.
Verdict limit_from_timings(const Model& model, const TimedTerms& timed);

/// The model also needs its terms, if the runs show them. Sets the verdict, and adds to the halving
/// what the runs say about it.
void judge_runs(Model& model);

}  // namespace parallax::model
