#include "analysis/compare/suspect.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include "analysis/compare/explanation.h"
#include "store/words.h"

namespace parallax::compare {
namespace {

bool fits(const std::string& pattern, const std::string& name) {
  return ::strcasestr(name.c_str(), pattern.c_str()) != nullptr ||
         ::fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

/// Elapsed seconds in the first and in the last column.
struct Charge {
  double first = 0;
  double last = 0;
};

/// A function costs what its slowest thread spends in it, as the others wait for that one. Time in
/// MPI is itself the waiting, so there the average counts.
Charge charge_of(const ComparedFunction& function, const Comparison& comparison, bool with_calls) {
  const auto elapsed = [&](std::size_t column) {
    const FunctionFigures figures = function.columns[column].value_or(FunctionFigures());
    const double time = function.communicates
                            ? ratio(figures.total, comparison.columns[column].setting.threads)
                            : figures.slowest;
    return with_calls ? time : time * ratio(figures.self.time(), figures.total);
  };
  return {elapsed(0), elapsed(comparison.columns.size() - 1)};
}

/// Several matches may call each other. So they cost their own time, or what the costliest costs
/// with its calls, whichever is more.
std::optional<Charge> charge_functions(const Comparison& comparison, Suspect& suspect) {
  Charge own, costliest;
  const auto size = [](Charge charge) { return charge.first + charge.last; };
  for (const ComparedFunction& function : comparison.functions) {
    if (!fits(suspect.pattern, function.function.function)) continue;
    suspect.matches.push_back(function.function.function);
    const Charge alone = charge_of(function, comparison, false);
    own = {own.first + alone.first, own.last + alone.last};
    costliest = std::ranges::max(costliest, charge_of(function, comparison, true), {}, size);
  }
  if (suspect.matches.empty()) return std::nullopt;
  return std::ranges::max(costliest, own, {}, size);
}

std::optional<Charge> charge_regions(const Comparison& comparison, Suspect& suspect) {
  if (!comparison.why_no_causes.empty()) return std::nullopt;
  Charge charge;
  for (const ComparedRegion& region : comparison.regions) {
    if (!fits(suspect.pattern, region.text) && !fits(suspect.pattern, region.label) &&
        !fits(suspect.pattern, region.location.function))
      continue;
    suspect.matches.push_back(region.text);
    const RegionFigures first = region.columns.front().value_or(RegionFigures());
    const double before =
        ratio(first.work.time(), comparison.columns.front().setting.threads) + first.losses.sum();
    charge.first += before;
    charge.last += before * comparison.columns.back().ideal_share + region.lost.sum();
  }
  return suspect.matches.empty() ? std::nullopt : std::optional(charge);
}

}  // namespace

Suspect examine(const std::string& pattern, const Comparison& comparison) {
  Suspect suspect{pattern};
  if (!comparison.lost) {
    suspect.answer = "Cannot tell: " + comparison.why_no_causes + ".";
    return suspect;
  }
  // Samples fall only in code that runs, so they cannot clear a function that sleeps or reads
  // files.
  const bool blind =
      !comparison.within_noise() && ratio(comparison.unsampled, *comparison.lost) >= 0.25;
  const std::string blind_spot = blind ? " But " + unsampled_text(comparison) : "";
  std::optional<Charge> charge = charge_functions(comparison, suspect);
  const bool by_samples = charge.has_value();
  if (!charge) charge = charge_regions(comparison, suspect);
  if (!charge) {
    suspect.answer =
        comparison.sampled
            ? "No sample fell in a function of that name: it hardly runs, or is named otherwise "
              "(parallax profile lists the functions)." +
                  blind_spot
            : "Cannot tell: the runs do not both have samples, and name no such function or "
              "region.";
    return suspect;
  }
  const Column& first = comparison.columns.front();
  const Column& last = comparison.columns.back();
  suspect.lost = charge->last - charge->first * last.ideal_share;
  const std::string who = suspect.matches.size() == 1
                              ? suspect.matches.front()
                              : fmt::format("{} (with {})", suspect.matches.front(),
                                            count_text(suspect.matches.size() - 1, "more name"));
  const std::string times =
      fmt::format("{} takes {} with {}, and {} with {}", who, seconds_text(charge->first),
                  first.label, seconds_text(charge->last), last.label);
  if (comparison.within_noise() || *comparison.lost == 0) {
    suspect.answer = "There is no difference to explain. " + times + ".";
    return suspect;
  }
  const double share = *(suspect.share = *suspect.lost / *comparison.lost);
  const char* no = blind && by_samples ? "Not while it runs" : "No";
  const char* verb = *comparison.lost > 0 ? "lost" : "saved";
  const std::string whole = seconds_text(std::abs(*comparison.lost));
  suspect.answer = fmt::format(
      "{}. {}: {}.",
      share >= 0.5   ? "Yes"
      : share >= 0.1 ? "In part"
                     : no,
      times,
      share <= 0 ? fmt::format("none of the {} {}", whole, verb)
                 : fmt::format("{} of the {} {}, or {}", seconds_text(std::abs(*suspect.lost)),
                               whole, verb, percent_text(share)));
  if (by_samples && share < 0.5) suspect.answer += blind_spot;
  return suspect;
}

}  // namespace parallax::compare
