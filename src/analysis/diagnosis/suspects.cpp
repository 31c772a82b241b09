#include "analysis/diagnosis/suspects.h"

namespace parallax::diagnosis {
namespace {

constexpr std::size_t kMaxSuspects = 12;

bool is_point_to_point(const Survey& survey, PlaceId id) {
  const std::optional<RegionId> call = survey.place(id).call;
  if (!call) return false;
  const MpiRole role = survey.run.regions[*call].role;
  return role >= MpiRole::send && role <= MpiRole::probe;
}

bool touches_messages(const Survey& survey, const Suspect& suspect) {
  const CodeMap::Section ends = survey.map.sections[suspect.sections.front()];
  return is_point_to_point(survey, ends.from) || is_point_to_point(survey, ends.to);
}

/// The sections that could be `main` on other ranks, the likeliest first.
std::vector<SectionId> alternatives(const Survey& survey, SectionId main) {
  std::vector<std::pair<Nanos, SectionId>> found;
  const Nanos blame = total(survey.blame_in({&main, 1}));
  for (const auto& [other, time] : survey.blame.by_section[main].counterparts) {
    if (time > blame / 20) found.emplace_back(kMaxTime + time, other);
  }
  const CodeMap::Section ends = survey.map.sections[main];
  const auto visits_per_thread = [&](SectionId section) {
    return ratio(survey.visits(section).count, survey.sections[section].cells.size());
  };
  for (SectionId other = 0; other < survey.sections.size(); ++other) {
    const CodeMap::Section others = survey.map.sections[other];
    if (others.from != ends.from && others.to != ends.to) continue;
    const double likeness = ratio(visits_per_thread(other), visits_per_thread(main));
    if (likeness > 0.6 && likeness < 1.6) found.emplace_back(survey.visits(other).time, other);
  }
  std::ranges::sort(found, std::greater());
  std::vector<SectionId> sections;
  sections.reserve(found.size());
  for (const auto& [weight, section] : found) sections.push_back(section);
  return sections;
}

/// A loop's first pass comes from elsewhere than the later ones, but runs the same code.
bool is_first_pass(const Survey& survey, SectionId section, SectionId main) {
  if (survey.map.sections[section].to != survey.map.sections[main].to) return false;
  const Visits own = survey.visits(section);
  const Visits later = survey.visits(main);
  const double likeness = ratio(own.mean(), later.mean());
  const std::size_t threads = survey.sections[section].cells.size();
  return threads == survey.sections[main].cells.size() && own.count <= threads &&
         later.count >= 3 * threads && likeness > 0.7 && likeness < 1.4;
}

/// The share of its blame where the waiters had nothing like it to do meanwhile.
double share_ahead(const Survey& survey, const Suspect& suspect) {
  Nanos ahead = 0;
  for (const SectionId section : suspect.sections) ahead += survey.blame.by_section[section].ahead;
  return ratio(ahead, total(suspect.blame));
}

/// Work that one rank does alone is a link of a chain if other ranks do their like in turn.
void find_chains(const Survey& survey, std::vector<Suspect>& suspects) {
  const auto in_turn = [&](const Suspect& suspect) {
    return share_ahead(survey, suspect) > 0.3 && touches_messages(survey, suspect);
  };
  for (Suspect& suspect : suspects) {
    if (!in_turn(suspect)) continue;
    const double own = survey.visits(suspect.sections.front()).mean();
    suspect.chained = !suspect.serial || std::ranges::any_of(suspects, [&](const Suspect& other) {
      const double likeness = survey.visits(other.sections.front()).mean() / own;
      const bool elsewhere = !other.serial || other.work.front().rank != suspect.work.front().rank;
      return elsewhere && likeness > 0.25 && likeness < 4 && in_turn(other);
    });
  }
}

/// Rare delays also leave one rank with more work in all, but not in most parts of the run.
bool is_steadily_slow(const Survey& survey, Rank rank, Nanos excess) {
  std::size_t slow_phases = 0;
  for (std::size_t phase = 0; phase < kPhases; ++phase) {
    double mean = 0;
    for (const auto& work : survey.work_by_rank) mean += ratio(work[phase], survey.run.ranks());
    const double beyond = ratio(survey.work_by_rank[rank][phase], 1) - mean;
    slow_phases += beyond > ratio(excess, 3 * kPhases) ? 1 : 0;
  }
  return slow_phases > 2 * kPhases / 3;
}

}  // namespace

Suspect gather_suspect(const Survey& survey, SectionId section, const std::vector<bool>& taken) {
  Suspect suspect{{section}, survey.work_in({&section, 1})};
  const Nanos notable = suspect.work.front().time / 20;
  std::vector<bool> busy(survey.run.processes.size());
  for (const auto [rank, time] : suspect.work) busy[rank] = time >= notable;
  for (const SectionId other : alternatives(survey, section)) {
    RankTimes work = survey.work_in({&other, 1});
    std::erase_if(work, [&](const RankTime& each) { return each.time < notable; });
    if (taken[other] || work.empty() ||
        std::ranges::any_of(work, [&](const RankTime& each) { return busy[each.rank]; }))
      continue;
    for (const RankTime& each : work) busy[each.rank] = true;
    suspect.sections.push_back(other);
  }
  for (SectionId other = 0; other < survey.sections.size(); ++other) {
    if (!taken[other] && is_first_pass(survey, other, section) &&
        std::ranges::count(suspect.sections, other) == 0)
      suspect.sections.push_back(other);
  }
  suspect.work = survey.work_in(suspect.sections);
  suspect.blame = survey.blame_in(suspect.sections);

  const auto ranks = static_cast<std::size_t>(survey.run.ranks());
  const std::size_t working = leading_ranks(suspect.work, 0.05).size();
  suspect.serial = ranks > 1 && working <= std::max<std::size_t>(1, ranks / 8);
  suspect.fair_share =
      total(suspect.work) / static_cast<Nanos>(suspect.serial ? ranks : suspect.work.size());
  return suspect;
}

std::vector<Suspect> find_suspects(const Survey& survey) {
  std::vector<std::pair<Nanos, SectionId>> blamed;
  for (SectionId section = 0; section < survey.sections.size(); ++section) {
    const Nanos blame = total(survey.blame_in({&section, 1}));
    if (blame > survey.window.length() / 200) blamed.emplace_back(-blame, section);
  }
  std::ranges::sort(blamed);
  std::vector<Suspect> suspects;
  std::vector<bool> taken(survey.sections.size());
  for (const auto& [blame, section] : blamed) {
    if (taken[section] || suspects.size() == kMaxSuspects) continue;
    suspects.push_back(gather_suspect(survey, section, taken));
    for (const SectionId member : suspects.back().sections) taken[member] = true;
  }
  find_chains(survey, suspects);
  return suspects;
}

void balance(const Survey& survey, const Suspect& suspect, bool each_visit, Scenario& scenario) {
  std::map<Rank, Visits> loads;
  std::vector<CellId> cells;
  for (const SectionId section : suspect.sections) {
    std::ranges::copy(survey.sections[section].cells, std::back_inserter(cells));
  }
  for (const CellId cell : cells) {
    Visits& load = loads[survey.rank_of(cell)];
    load = {load.count + survey.cells[cell].work.count, load.time + survey.cells[cell].work.time};
  }
  for (const CellId cell : cells) {
    const Visits& load = loads[survey.rank_of(cell)];
    if (each_visit && !suspect.serial) {
      scenario.edits.push_back({cell, 0, ratio(suspect.fair_share, load.count)});
    } else if (load.time > suspect.fair_share) {
      scenario.edits.push_back({cell, ratio(suspect.fair_share, load.time)});
    } else {
      scenario.edits.push_back({cell, 1, ratio(suspect.fair_share - load.time, load.count)});
    }
  }
}

std::vector<Nanos> excess_by_rank(const Survey& survey) {
  std::vector<Nanos> work(survey.run.processes.size());
  for (CellId cell = 0; cell < survey.cells.size(); ++cell) {
    const Thread& thread = survey.run.threads[survey.map.cells[cell].thread];
    if (thread.number == 0) work[thread.rank] += survey.cells[cell].work.time;
  }
  double mean = 0;
  for (const Nanos time : work) mean += ratio(time, work.size());
  for (Nanos& time : work) time -= static_cast<Nanos>(mean);
  return work;
}

bool relieve(const Survey& survey, const Suspect& suspect, std::vector<Nanos>& excess,
             Scenario& scenario) {
  const auto cut_of = [&](const RankTime& work) {
    return std::min(work.time - suspect.fair_share, excess[work.rank]);
  };
  const RankTime slowest = suspect.work.front();
  if (suspect.serial || suspect.chained || ratio(cut_of(slowest), survey.window.length()) < 0.03 ||
      !is_steadily_slow(survey, slowest.rank, cut_of(slowest)))
    return false;
  std::map<Rank, double> scales;
  for (const RankTime& work : suspect.work) {
    const Nanos cut = cut_of(work);
    if (cut <= 0) continue;
    scales[work.rank] = 1 - ratio(cut, work.time);
    excess[work.rank] -= cut;
  }
  for (const SectionId section : suspect.sections) {
    for (const CellId cell : survey.sections[section].cells) {
      if (const auto scale = scales.find(survey.rank_of(cell)); scale != scales.end())
        scenario.edits.push_back({cell, scale->second});
    }
  }
  return true;
}

std::vector<PlaceId> chain_links(const Survey& survey, std::span<const Suspect> suspects) {
  std::map<PlaceId, Nanos> links;
  double shortest = kMaxTime;
  for (const Suspect& suspect : suspects) {
    if (!suspect.chained) continue;
    shortest = std::min(shortest, survey.visits(suspect.sections.front()).mean());
    for (const SectionId section : suspect.sections) {
      links[survey.map.sections[section].from] += 0;
      for (const auto& [place, time] : survey.blame.by_section[section].waits_at)
        links[place] += time;
    }
  }
  // Of several receives in a row, the chain needs all, though only one of them may have waited.
  for (std::size_t known = 0; known != links.size();) {
    std::erase_if(links, [&](const auto& link) { return !is_point_to_point(survey, link.first); });
    known = links.size();
    for (SectionId section = 0; section < survey.sections.size(); ++section) {
      const auto [from, to] = survey.map.sections[section];
      if (links.contains(to) && is_point_to_point(survey, from) &&
          survey.visits(section).mean() < shortest / 20)
        links[from] += 0;
    }
  }
  std::vector<PlaceId> places;
  places.reserve(links.size());
  for (const auto& [place, time] : links) places.push_back(place);
  std::ranges::stable_sort(places, std::greater(), [&](PlaceId place) { return links[place]; });
  return places;
}

std::vector<Suspect> find_turns(const Survey& survey, std::span<const Suspect> suspects) {
  std::vector<Suspect> turns;
  RankTimes blame;
  for (const Suspect& suspect : suspects) {
    if (share_ahead(survey, suspect) < 0.8) continue;
    turns.push_back(suspect);
    turns.back().chained = true;
    blame.insert(blame.end(), suspect.blame.begin(), suspect.blame.end());
  }
  if (leading_ranks(by_time(std::move(blame)), 0.05).size() < 2) turns.clear();
  return turns;
}

void share_with_waiters(const Survey& survey, const Suspect& suspect, Scenario& scenario) {
  const double work = ratio(total(suspect.work), 1);
  const double scale = ratio(work, work + ratio(total(suspect.blame), 1));
  for (const SectionId section : suspect.sections) {
    for (const CellId cell : survey.sections[section].cells)
      scenario.edits.push_back({cell, scale});
  }
}

}  // namespace parallax::diagnosis
