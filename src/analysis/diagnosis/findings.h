// Puts a cause into words: what happens and where, the evidence, and what to try.
#pragma once

#include "analysis/diagnosis/suspects.h"

namespace parallax::diagnosis {

/// `moves`: the slow rank changes from visit to visit.
Finding imbalance_finding(const Survey& survey, const Suspect& suspect, bool moves);
Finding noise_finding(const Survey& survey, const Suspect& suspect);
Finding chain_finding(const Survey& survey, std::span<const Suspect> suspects, PlaceId link);
/// `turns` is what find_turns gave.
Finding turns_finding(const Survey& survey, std::span<const Suspect> turns);
/// These three need some time of their kind in the survey.
Finding transfer_finding(const Survey& survey, Cost cost);
Finding late_receiver_finding(const Survey& survey);
Finding file_finding(const Survey& survey, const RankTimes& ranks, bool serial);

}  // namespace parallax::diagnosis
