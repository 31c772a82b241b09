// Puts a loss into words: what happens and where, the evidence, and what to try.
#pragma once

#include "analysis/openmp/scan.h"

namespace parallax::openmp {

/// `cause` is the kind's usual one, or noise.
Finding describe_loss(const Run& run, const OpenMpProfile& profile, const LossKey& key,
                      const Loss& loss, Cause cause);

/// What to try against a cause, where no more is known of it.
const char* usual_advice(Cause cause);

/// "the code between the parallel region at heat.c:12 and MPI_Wait at heat.c:40".
std::string stretch_text(const Run& run, const SerialStretch& stretch);
/// Its function if that is known, or else what ends it.
SourceLocation location_of(const Run& run, const SerialStretch& stretch);

}  // namespace parallax::openmp
