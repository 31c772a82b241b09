// Turns a survey's sections into regions, and finds the loop that they form.
#pragma once

#include "analysis/diagnosis/survey.h"

namespace parallax::diagnosis {

/// The sections with any work in the window, most first: the order of Diagnosis::regions.
std::vector<SectionId> sections_by_time(const Survey& survey);

/// All but its counters.
CodeRegion describe_region(const Survey& survey, SectionId section);

/// Fills in `regions` and `iterations`.
void add_regions(const Survey& survey, Diagnosis& diagnosis);

}  // namespace parallax::diagnosis
