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

/// By rank: how much more its master thread computes than the average one.
std::vector<Nanos> excess_by_rank(const Survey& survey);

/// Between the calls of one exchange routine, the visits to a region are different pieces of work,
/// and `balance` adds to the wrong ones. This only takes from the slow ranks what they have beyond
/// both their fair share and the average rank's total, which the others have the time to do.
/// Returns false, and changes nothing, if that is too little to matter.
bool relieve(const Survey& survey, const Suspect& suspect, std::vector<Nanos>& excess,
             Scenario& scenario);

/// The receives that hold up the chained suspects, the one with most waiting first.
std::vector<PlaceId> chain_links(const Survey& survey, std::span<const Suspect> suspects);

/// The suspects that several ranks do in turn while others only wait, in whatever calls. All are
/// marked as `chained`.
std::vector<Suspect> find_turns(const Survey& survey, std::span<const Suspect> suspects);

/// Shortens each visit as if those who wait for it took their share.
void share_with_waiters(const Survey& survey, const Suspect& suspect, Scenario& scenario);

}  // namespace parallax::diagnosis
