#include "analysis/diagnosis/regions.h"

#include <fmt/core.h>

#include "analysis/diagnosis/insides.h"
#include "store/words.h"

namespace parallax::diagnosis {
namespace {

/// Fewer visits than this show no trend.
constexpr std::uint64_t kEnoughIterations = 10;

/// The phases that lie wholly within the loop.
std::pair<std::size_t, std::size_t> inner_phases(const std::array<Visits, kPhases>& phases) {
  std::size_t first = 0;
  std::size_t last = kPhases - 1;
  while (first < last && phases[first].count == 0) ++first;
  while (first < last && phases[last].count == 0) --last;
  return last - first < 4 ? std::pair(first, last) : std::pair(first + 1, last - 1);
}

/// The ratio of the last value to the first, if the middle one lies between: a trend, not a burst.
std::optional<double> trend(const std::vector<double>& values) {
  if (values.size() < 6) return std::nullopt;
  const auto middle_of_three = [&](std::size_t first) {
    std::array three{values[first], values[first + 1], values[first + 2]};
    std::ranges::sort(three);
    return three[1];
  };
  const double early = middle_of_three(0);
  const double late = middle_of_three(values.size() - 3);
  const double middle = middle_of_three((values.size() - 3) / 2);
  const bool steady =
      middle >= 0.95 * std::min(early, late) && middle <= 1.05 * std::max(early, late);
  return early > 0 && steady ? std::optional(late / early) : std::nullopt;
}

std::string drift_text(const Survey& survey, const Diagnosis& diagnosis, const Iterations& loop) {
  std::vector<double> lengths;
  std::vector<double> balances;
  for (const Iterations::Phase& phase : loop.phases) {
    lengths.push_back(static_cast<double>(phase.length));
    balances.push_back(phase.load_balance);
  }
  const auto changes = [](std::optional<double> growth, double by) {
    return growth && (*growth > by || *growth < 1 / by);
  };
  std::string text;
  if (changes(trend(lengths), 1.3)) {
    text = fmt::format("Iterations get {}: from {} early on to {} near the end.",
                       trend(lengths) > 1 ? "slower" : "faster",
                       duration_text(loop.phases.front().length),
                       duration_text(loop.phases.back().length));
    const auto region = std::ranges::find_if(
        diagnosis.regions, [&](const CodeRegion& each) { return changes(each.growth, 1.15); });
    if (region != diagnosis.regions.end() &&
        region->time > diagnosis.regions[loop.region].time / 10) {
      text += " The change is in " + region_text(survey.run, *region) + ".";
    }
  }
  if (changes(trend(balances), 1.15) && loop.count >= 5 * kEnoughIterations) {
    text += fmt::format("{}Load balance goes from {} to {}.", text.empty() ? "" : " ",
                        percent_text(balances.front()), percent_text(balances.back()));
  }
  return text;
}

/// Counts the visits to the heaviest region that recurs, with its variants: the same code may end
/// in another call on some iterations.
std::optional<Iterations> find_loop(const Survey& survey, std::span<const SectionId> order,
                                    const Diagnosis& diagnosis) {
  const auto per_rank = [&](std::size_t index) {
    return ratio(diagnosis.regions[index].count, diagnosis.regions[index].ranks.size());
  };
  std::size_t main = 0;
  while (main < order.size() && per_rank(main) < 4) ++main;
  if (main == order.size()) return std::nullopt;
  const CodeRegion& anchor = diagnosis.regions[main];
  const double mean = ratio(anchor.time, anchor.count);
  const Rank rank = anchor.ranks.front().rank;

  Iterations loop{.region = main};
  std::array<Visits, kPhases> phases{};
  double all_visits = 0;
  double in_loop = 0;
  double all_time = 0;
  for (std::size_t index = 0; index < order.size(); ++index) {
    const CodeRegion& region = diagnosis.regions[index];
    const double likeness = ratio(region.time, region.count) / mean;
    const bool variant =
        (region.from == anchor.from || region.to == anchor.to) && likeness > 0.25 && likeness < 10;
    all_time += static_cast<double>(region.time);
    in_loop += variant || per_rank(index) >= 4 ? static_cast<double>(region.time) : 0;
    if (!variant) continue;
    const SectionFacts& section = survey.sections[order[index]];
    for (const CellId cell : section.cells)
      loop.count += survey.rank_of(cell) == rank ? survey.cells[cell].work.count : 0;
    for (std::size_t phase = 0; phase < kPhases; ++phase)
      phases[phase].count += section.phases[phase].count;
    all_visits += static_cast<double>(region.count);
  }
  loop.share = in_loop / all_time;
  if (loop.share < 0.25) return std::nullopt;
  if (loop.count < kEnoughIterations) return loop;

  const auto [first, last] = inner_phases(phases);
  double done = 0;
  for (std::size_t phase = 0; phase <= last; ++phase) {
    const double iterations = ratio(phases[phase].count * loop.count, all_visits);
    Nanos most = 0;
    double sum = 0;
    for (const auto& work : survey.work_by_rank) {
      most = std::max(most, work[phase]);
      sum += static_cast<double>(work[phase]);
    }
    if (phase >= first && iterations > 0) {
      loop.phases.push_back(
          {done, static_cast<Nanos>(ratio(survey.window.length(), kPhases) / iterations),
           ratio(sum / survey.run.ranks(), most)});
    }
    done += iterations;
  }
  // With few iterations to a phase, or several loops in turn, the phases' figures are too coarse.
  const double own_share = ratio(anchor.time, all_time);
  if (loop.count >= 2 * kEnoughIterations && own_share > 0.2)
    loop.drift = drift_text(survey, diagnosis, loop);
  return loop;
}

}  // namespace

std::vector<SectionId> sections_by_time(const Survey& survey) {
  std::vector<std::pair<Nanos, SectionId>> times;
  for (SectionId section = 0; section < survey.sections.size(); ++section) {
    if (const Nanos time = survey.visits(section).time; time != 0)
      times.emplace_back(-time, section);
  }
  std::ranges::sort(times);
  std::vector<SectionId> order;
  order.reserve(times.size());
  for (const auto& [time, section] : times) order.push_back(section);
  return order;
}

CodeRegion describe_region(const Survey& survey, SectionId section) {
  const SectionFacts& facts = survey.sections[section];
  const Visits visits = survey.visits(section);
  CodeRegion region{.from = survey.place(survey.map.sections[section].from),
                    .to = survey.place(survey.map.sections[section].to),
                    .count = visits.count,
                    .time = visits.time,
                    .ranks = survey.work_in({&section, 1}),
                    .causing_ranks = survey.blame_in({&section, 1})};
  region.waiting_caused = total(region.causing_ranks);
  if (facts.function != match::kNoRegion) region.function = facts.function;
  for (const CellId cell : facts.cells) {
    region.longest = std::max(region.longest, survey.cells[cell].longest);
    region.on_critical_path += survey.cells[cell].critical;
  }
  std::vector<double> means;
  for (const Visits& phase : facts.phases) {
    if (phase.count != 0) means.push_back(phase.mean());
  }
  if (visits.count >= kEnoughIterations * region.ranks.size()) region.growth = trend(means);
  describe_inside(survey, section, region);
  return region;
}

void add_regions(const Survey& survey, Diagnosis& diagnosis) {
  const std::vector<SectionId> order = sections_by_time(survey);
  for (const SectionId section : order)
    diagnosis.regions.push_back(describe_region(survey, section));
  diagnosis.iterations = find_loop(survey, order, diagnosis);
}

}  // namespace parallax::diagnosis
