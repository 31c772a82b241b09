#include "analysis/compare/causes.h"

#include <cmath>
#include <map>

namespace parallax::compare {
namespace {

/// The first and the last column's work, in elapsed seconds of the last.
struct WorkPair {
  Work before, after;
  double growth() const { return after.time() - before.time(); }
};

WorkPair pair_of(const Comparison& comparison, const Work& first, const Work& last) {
  return {first * comparison.first_weight(), last * comparison.last_weight()};
}

/// Time off the core belongs to `oversubscription`. The counters stood still in it.
WorkPair on_core(const Comparison& comparison, const WorkPair& work) {
  return {work.before.shortened(comparison.columns.front().share_on_core),
          work.after.shortened(comparison.columns.back().share_on_core)};
}

double logarithmic_mean(double one, double other) {
  const double log_ratio = std::log(other / one);
  return std::abs(log_ratio) < 1e-9 ? one : (other - one) / log_ratio;
}

/// Time is instructions / IPC / frequency. Each factor gets the share of the growth that its
/// logarithm has, so no order of them is favoured, and the causes agree with the efficiency table.
/// That comes to a price for each added instruction and cycle, which holds for a region too.
class Prices {
 public:
  explicit Prices(const WorkPair& all) : all_(all) {
    if (!(all.before.ipc() > 0 && all.after.ipc() > 0)) return;
    const double time = logarithmic_mean(all.before.time(), all.after.time());
    instruction_ = time / logarithmic_mean(*all.before.instructions(), *all.after.instructions());
    cycle_ = time / logarithmic_mean(*all.before.cycles(), *all.after.cycles());
  }

  LossTimes divide(const WorkPair& work) const {
    LossTimes times;
    if (cycle_ == 0) {
      times[LossKind::computation_growth] = work.growth();
      return times;
    }
    times[LossKind::more_instructions] = instruction_ * added(work, &Work::instructions);
    times[LossKind::lower_ipc] = cycle_ * added(work, &Work::cycles) - times.sum();
    times[LossKind::lower_frequency] = work.growth() - times.sum();
    return times;
  }

 private:
  /// Code too short to have counts of its own is taken to run like the average.
  double added(const WorkPair& work, std::optional<double> (Work::*count)() const) const {
    const auto of = [count](const Work& part, const Work& all) {
      return (part.*count)().value_or(*(all.*count)() * part.time() / all.time());
    };
    return of(work.after, all_.after) - of(work.before, all_.before);
  }

  WorkPair all_;
  double instruction_ = 0;
  double cycle_ = 0;
};

LossTimes divide_computing(Comparison& comparison) {
  const WorkPair all = on_core(comparison, pair_of(comparison, *comparison.columns.front().useful,
                                                   *comparison.columns.back().useful));
  if (comparison.sampled) {
    comparison.unsampled = all.growth();
    for (const ComparedFunction& function : comparison.functions)
      comparison.unsampled -= function.communicates ? 0 : function.lost;
  }
  const Prices prices(all);
  for (ComparedRegion& region : comparison.regions) {
    region.lost = prices.divide(on_core(
        comparison, pair_of(comparison, region.columns.front().value_or(RegionFigures()).work,
                            region.columns.back().value_or(RegionFigures()).work)));
  }
  return prices.divide(all);
}

/// How much the repeats disagree on a cause. The kinds of computing share that of all computing.
std::optional<Interval> noise_of(const Series& series, const Comparison& comparison,
                                 const ComparedCause& cause) {
  const auto measure = [&](const RunDigest& run) {
    if (is_computing(cause.kind))
      return run.useful.time() * run.share_on_core / static_cast<double>(run.setting.threads);
    double time = 0;
    for (const Loss& loss : run.losses) time += loss.kind == cause.kind ? loss.time : 0;
    return time;
  };
  Estimate first = estimate(series.front()->values(measure));
  Estimate last = estimate(series.back()->values(measure));
  if (cause.kind == LossKind::more_instructions) {
    for (const auto& [setup, time] : {std::pair(series.front(), &first), {series.back(), &last}}) {
      const Estimate count = estimate(setup->values(
          [](const RunDigest& run) { return run.useful.instructions().value_or(0); }));
      *time = count * ratio(time->mean, count.mean);
    }
  }
  const auto interval = difference_interval(first * comparison.columns.back().ideal_share, last);
  if (!interval) return std::nullopt;
  const double margin = (interval->high - interval->low) / 2;
  return Interval{cause.lost - margin, cause.lost + margin};
}

void find_culprits(const Series& series, const Comparison& comparison, ComparedCause& cause) {
  for (std::size_t index = 0; index < comparison.regions.size(); ++index) {
    const ComparedRegion& region = comparison.regions[index];
    cause.culprits.push_back({index, region.text, region.location, region.lost[cause.kind]});
  }
  // Places that are no regions are not matched, so they are taken from the run that has the loss.
  const std::vector<const RunDigest*> runs =
      (cause.lost > 0 ? series.back() : series.front())->central_runs();
  std::map<std::string, Culprit> places;
  double all = 0;
  const Loss* largest = nullptr;
  for (const RunDigest* run : runs) {
    for (const Loss& loss : run->losses) {
      if (loss.kind != cause.kind) continue;
      all += loss.time;
      if (largest == nullptr || loss.time > largest->time) largest = &loss;
      if (loss.region || loss.place.empty()) continue;
      places.try_emplace(loss.place, Culprit{{}, loss.place, loss.location}).first->second.lost +=
          loss.time;
    }
  }
  if (largest != nullptr) cause.ranks = largest->ranks;
  for (auto& [place, culprit] : places) {
    culprit.lost *= ratio(cause.lost, all);
    cause.culprits.push_back(culprit);
  }
  constexpr double kLeastPart = 0.01;
  std::erase_if(cause.culprits,
                [&](const Culprit& each) { return each.lost / cause.lost < kLeastPart; });
  std::ranges::stable_sort(cause.culprits, std::greater(),
                           [](const Culprit& each) { return std::abs(each.lost); });
}

/// A region's part in the difference. Its gains do not excuse its losses, and in a change they
/// count.
double guilt_of(const ComparedRegion& region, const Comparison& comparison) {
  const auto weight = [&](double lost) {
    return comparison.scaling.scaling == Scaling::change
               ? std::abs(lost)
               : std::max(0.0, comparison.direction() * lost);
  };
  double computing = 0;
  double guilt = 0;
  for (std::size_t kind = 0; kind < kLossKindCount; ++kind) {
    const double lost = region.lost.times[kind];
    is_computing(static_cast<LossKind>(kind)) ? computing += lost : guilt += weight(lost);
  }
  return guilt + weight(computing);
}

void rank_regions(Comparison& comparison) {
  const Column& last = comparison.columns.back();
  const double difference = std::abs(*comparison.lost);
  for (ComparedRegion& region : comparison.regions) {
    const RegionFigures before = region.columns.front().value_or(RegionFigures());
    const RegionFigures after = region.columns.back().value_or(RegionFigures());
    region.lost.add(after.losses);
    region.lost.add(before.losses, -last.ideal_share);
    const double ideal = before.work.time() * comparison.first_weight();
    const double part = guilt_of(region, comparison);
    region.innocent =
        ideal > 0.02 * last.elapsed.mean && part < 0.1 * difference && part < 0.15 * ideal;
  }
  std::ranges::stable_sort(comparison.regions, std::greater(), [](const ComparedRegion& region) {
    return std::abs(region.lost.sum());
  });
}

void rank_functions(Comparison& comparison) {
  for (ComparedFunction& function : comparison.functions) {
    function.lost = pair_of(comparison, function.columns.front().value_or(FunctionFigures()).self,
                            function.columns.back().value_or(FunctionFigures()).self)
                        .growth();
  }
  std::ranges::stable_sort(comparison.functions, std::greater(),
                           [](const ComparedFunction& each) { return std::abs(each.lost); });
}

}  // namespace

void divide_loss(const Series& series, Comparison& comparison) {
  rank_functions(comparison);
  for (const Setup* setup : {series.front(), series.back()}) {
    for (const RunDigest& run : setup->runs) {
      if (run.efficiency.parallel) continue;
      comparison.why_no_causes = "in " + run.path.string() + ", " + run.efficiency.why_unknown;
      return;
    }
  }
  LossTimes all = divide_computing(comparison);
  all.add(comparison.columns.back().losses);
  all.add(comparison.columns.front().losses, -comparison.columns.back().ideal_share);
  rank_regions(comparison);
  for (std::size_t index = 0; index < kLossKindCount; ++index) {
    constexpr double kNanosecond = 1e-9;
    if (std::abs(all.times[index]) < kNanosecond) continue;
    ComparedCause cause{static_cast<LossKind>(index), all.times[index]};
    cause.interval = noise_of(series, comparison, cause);
    find_culprits(series, comparison, cause);
    comparison.causes.push_back(std::move(cause));
  }
  std::ranges::stable_sort(comparison.causes, std::greater(), &ComparedCause::lost);
}

}  // namespace parallax::compare
