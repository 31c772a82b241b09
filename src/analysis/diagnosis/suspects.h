// Picks the regions that caused waiting, and says how each could be cured. The replay then shows
// whether that cure would save any time.
#pragma once

#include "analysis/diagnosis/replay.h"

namespace parallax::diagnosis {

/// One piece of work. Ranks that reach it through different calls have different sections for it.
struct Suspect {
  std::vector<SectionId> sections;  ///< the one with most blame first
  RankTimes work;
  RankTimes blame;
  bool serial = false;   ///< one rank, or very few, do nearly all of it
  bool chained = false;  ///< ranks do it in turn, each waiting for the one before
  Nanos fair_share = 0;  ///< of each rank
};

/// `section`, and what other ranks do in its stead.
Suspect gather_suspect(const Survey& survey, SectionId section, const std::vector<bool>& taken);

/// Most blame first.
std::vector<Suspect> find_suspects(const Survey& survey);

/// Gives every rank its fair share of the suspect in all, or with `each_visit` on every visit.
void balance(const Survey& survey, const Suspect& suspect, bool each_visit, Scenario& scenario);

/// The receives that hold up the chained suspects, the one with most waiting first.
std::vector<PlaceId> chain_links(const Survey& survey, std::span<const Suspect> suspects);

}  // namespace parallax::diagnosis
