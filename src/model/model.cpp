#include "model/model.h"

#include <fmt/core.h>

#include <cmath>

#include "model/counted_terms.h"
#include "model/halving.h"
#include "model/limit.h"
#include "model/outlook.h"
#include "model/rates.h"
#include "store/parallel.h"
#include "store/words.h"

namespace parallax::model {
namespace {

ScalingLaw scaling_law_of(const Fit& fit, const Point& scale) {
  if (fit.law.terms.empty()) return {};
  return {fit.law, fit.law.leading(scale), fit.confidence(scale), fit.misfit};
}

class Modeller {
 public:
  Modeller(Study study, const Request& request)
      : request_(request),
        model_{std::move(study), request.orders},
        study_(model_.study),
        largest_(study_.points[study_.largest()]),
        expectation_{study_.size, study_.processes} {}

  Model build() {
    model_.sample = make_sample(study_.points, study_.whole, study_.jitter);
    if (study_.size) expectation_.shapes = guide_shapes(study_, request_.orders);
    model_.scale = default_scale(study_);
    if (std::ranges::any_of(study_.facts, &RunFacts::tells_computing))
      model_.amounts = fit_amounts(study_, expectation_, known_work());
    fit_ = find_law(model_.sample, expectation_of_whole());
    if (known_work()) prefer_sum_of_parts();
    for (const Point& point : request_.points) {
      if (is_covered(point)) model_.scale = point;
    }
    model_.whole = scaling_law_of(fit_, model_.scale);
    judge();
    if (model_.terms) model_.terms->crossings = find_crossings(study_, *model_.terms);
    if (study_.metric.empty()) {
      add_rates(model_, request_);
      model_.worth = find_worth(study_, fit_.law, model_.scale, request_.efficiency);
    }
    for (const Point& point : request_.points) model_.predictions.push_back(predict(point));
    fit_regions();
    model_.next_runs = suggest_runs(model_);
    add_notes();
    return std::move(model_);
  }

 private:
  /// Over a few sizes, n^3 + n looks like n^2. But counts have no noise: where bytes and messages
  /// have the stated orders, the work very likely has its own too.
  std::optional<Choice> known_work() const {
    if (!messages_follow(study_, request_.orders)) return std::nullopt;
    return Choice{expectation_.shapes.front(), kKnownWorkCost};
  }

  /// The laws that the search found still give the intervals.
  void prefer_sum_of_parts() {
    const std::optional<Parts> parts = fit_parts(study_, expectation_.shapes);
    if (!parts) return;
    Fit summed = fit_;
    summed.choose(Law(parts->computing) += parts->rest, model_.sample);
    if (summed.misfit > std::max(0.06, 1.5 * fit_.misfit)) return;
    fit_ = std::move(summed);
    model_.amounts->computing.law = parts->computing;
  }

  /// Overheads can hide a term in the whole time that shows clearly in the computing alone.
  Expectation expectation_of_whole() const {
    Expectation expectation = expectation_;
    expectation.known = known_work();
    if (expectation.known || !model_.amounts || model_.amounts->computing.law.terms.empty())
      return expectation;
    const Fit& computing = model_.amounts->computing;
    const double doubt = std::max(1e-3, 1 - computing.confidence(model_.scale));
    expectation.known = {computing.law.leading(model_.scale).shape, -2 * std::log(doubt)};
    return expectation;
  }

  /// Why the time's growth cannot name a limit; empty if it can.
  std::string obstacle() const {
    if (!study_.metric.empty()) return "The metric " + study_.metric + " is not a time.";
    if (std::ranges::count(model_.sample.values, 0.0) != 0) return "Some times are 0.";
    if (!study_.size)
      return "No parameter is known to be the problem's size. Name it with --size, and the number "
             "of processes with --ranks.";
    for (std::size_t index = 0; index < study_.parameters.size(); ++index) {
      if (index != study_.size && !study_.processes && study_.varies(index))
        return "No parameter is known to be the number of processes. Name it with --ranks.";
    }
    return "";
  }

  void judge() {
    model_.verdict.reason = obstacle();
    if (model_.verdict.reason.empty()) {
      model_.halving = apply_halving(study_, model_.sample, request_.orders);
      timed_.emplace(study_, model_.sample, request_.orders, fit_);
    }
    if (!study_.facts.empty()) {
      if (study_.facts[study_.largest()].tells_transfer)
        model_.terms = price_by_runs(study_, *model_.amounts);
      judge_runs(model_);
    } else if (timed_) {
      model_.verdict = limit_from_timings(model_, *timed_);
      if (timed_terms_tell()) model_.terms = timed_->terms();
    }
  }

  bool timed_terms_hold() const {
    return timed_ && timed_->holds() && model_.verdict.limit != Limit::memory;
  }

  /// Terms that were fitted to too little, or that the verdict overruled, would mislead.
  bool timed_terms_tell() const {
    if (!timed_terms_hold() || study_.points.size() < 3 || !study_.varies(study_.size))
      return false;
    if (const std::optional<Limit> leader = timed_->verdict(largest_).limit)
      return leader == model_.verdict.limit;
    const bool alone = study_.processes && largest_[*study_.processes] == 1;
    return study_.varies_alone(study_.size) && !alone;
  }

  /// No law that fits the smaller sizes holds once memory has run out.
  void predict_short_of_memory(Prediction& prediction) const {
    const Shape work = guide_shapes(study_, request_.orders).front();
    const auto at_pace_of = [&](std::size_t point) {
      return model_.sample.values[point] * value_of(work, prediction.point) /
             value_of(work, study_.points[point]);
    };
    const double value = at_pace_of(study_.largest());
    double least = value;
    for (std::size_t point = 0; point < study_.points.size(); ++point)
      least = std::min(least, at_pace_of(point));
    const double growth = prediction.point[*study_.size] / largest_[*study_.size];
    const double excess = std::max(0.5, model_.halving->order - request_.orders.work);
    prediction.time = {value, least, value * std::pow(growth, excess)};
    prediction.note =
        "This assumes that memory stays as short. The interval spans everything from enough memory "
        "to a shortage that goes on growing.";
  }

  /// A parameter that `point` changes, though the data never did.
  std::optional<std::size_t> unmeasured(const Point& point) const {
    for (std::size_t index = 0; index < point.size(); ++index) {
      if (point[index] != largest_[index] && !study_.varies(index)) return index;
    }
    return std::nullopt;
  }

  /// Whether a law that fits the data says anything about `point`.
  bool is_covered(const Point& point) const {
    return !unmeasured(point) && !study_.breaks_step(point);
  }

  /// The guide's model says how the time depends on the parameter that the data leave open.
  void predict_by_assumption(std::size_t parameter, Prediction& prediction) const {
    const std::string& name = study_.parameters[parameter];
    prediction.note = fmt::format("All timings have {}={}", name, number_text(largest_[parameter]));
    Point measured = prediction.point;
    measured[parameter] = largest_[parameter];
    const bool is_size = parameter == study_.size;
    const bool can = timed_terms_hold() && study_.points.size() > 1 && !unmeasured(measured) &&
                     (is_size || parameter == study_.processes);
    const std::optional<Forecast> base = can ? fit_.at(measured) : std::nullopt;
    if (!base) {
      prediction.note += ", so they do not show what it does.";
      return;
    }
    const double factor = prediction.point[parameter] / measured[parameter];
    const auto [least, most] =
        std::minmax({std::pow(factor, is_size ? request_.orders.work : -1),
                     is_size ? std::pow(factor, request_.orders.messages) : 1});
    const Law& law = timed_->fit().law;
    const double value = base->value * law(prediction.point) / law(measured);
    prediction.time = {value, std::min(value, base->low * least),
                       std::max(value, base->high * most)};
    prediction.note += fmt::format(
        ", so this assumes the three-term model. The interval spans {}.",
        is_size ? "the orders of its terms" : "everything from perfect speed-up to none");
  }

  Prediction predict(const Point& point) const {
    Prediction prediction{point};
    if (const std::optional<std::size_t> parameter = unmeasured(point)) {
      predict_by_assumption(*parameter, prediction);
      return prediction;
    }
    if (study_.breaks_step(point)) {
      prediction.note =
          "The size and the number of processes only ever changed in step, so the timings do not "
          "show what each does alone.";
      return prediction;
    }
    if (model_.verdict.limit == Limit::memory && model_.halving &&
        point[*study_.size] > largest_[*study_.size]) {
      predict_short_of_memory(prediction);
      return prediction;
    }
    prediction.time = fit_.at(point);
    if (!prediction.time) prediction.note = "No law that fits the timings is positive there.";
    if (model_.on_machine) prediction.on_machine = model_.on_machine->at(study_, point);
    if (model_.terms) prediction.terms = model_.terms->at(study_, point);
    note_disagreement(prediction);
    if (point == largest_) {
      prediction.limit = model_.verdict.limit;
    } else if (model_.terms && model_.verdict.limit && model_.verdict.limit != Limit::memory) {
      prediction.limit =
          study_.facts.empty() ? timed_->verdict(point).limit : clear_leader(prediction.terms);
    } else if (model_.verdict.limit == Limit::computation && is_only_larger(point)) {
      prediction.limit = Limit::computation;
    }
    return prediction;
  }

  static void note_disagreement(Prediction& prediction) {
    double sum = 0;
    for (const std::optional<double>& time : prediction.terms) sum += time.value_or(0);
    if (!prediction.time || sum < 1.5 * prediction.time->value) return;
    prediction.note =
        fmt::format("The three terms alone add up to {} there, so expect more than the law gives.",
                    seconds_text(sum));
  }

  /// Whether it is the largest point with a larger N, which favours the term of the highest order.
  bool is_only_larger(Point point) const {
    if (!study_.size) return false;
    point[*study_.size] = std::min(point[*study_.size], largest_[*study_.size]);
    return point == largest_;
  }

  /// Beyond the runs, a term whose price they do not show might lead too.
  static std::optional<Limit> clear_leader(const TermTimes& times) {
    TermTimes sorted = times;
    std::ranges::sort(sorted);
    return sorted[0] && sorted[2] > 1.3 * *sorted[1] ? leader_of(times) : std::nullopt;
  }

  /// Work moves between the regions of a run as its messages change. A large region that truly
  /// outgrew the whole would show in the whole's law.
  Expectation expectation_of(const Repeats& region) const {
    Expectation expectation = expectation_;
    const std::size_t last = study_.largest();
    if (study_.facts.empty() || !study_.size || fit_.law.terms.empty() || region[last].empty() ||
        median_of(region[last]) < model_.sample.values[last] / 10)
      return expectation;
    for (const Term& term : fit_.law.terms)
      expectation.steepest = std::max(expectation.steepest, {term.shape[*study_.size]});
    return expectation;
  }

  RegionLaw fit_region(std::size_t index) const {
    const Repeats& repeats = study_.regions[index].repeats;
    const Fit fit =
        repeats == study_.whole
            ? fit_
            : find_law(make_sample(study_.points, repeats, study_.jitter), expectation_of(repeats));
    RegionLaw region{scaling_law_of(fit, model_.scale), index, {}, fit.at(model_.scale)};
    if (const auto& own = repeats[study_.largest()]; !own.empty()) region.measured = median_of(own);
    for (const Point& point : request_.points)
      region.predictions.push_back(is_covered(point) ? fit.at(point) : std::nullopt);
    return region;
  }

  void fit_regions() {
    std::vector<RegionLaw>& regions = model_.regions;
    regions.resize(study_.regions.size());
    parallel_for(regions.size(), [&](std::size_t index) { regions[index] = fit_region(index); });
    const auto time = [](const RegionLaw& region) { return region.at_scale.value_or(Forecast()); };
    std::ranges::stable_sort(regions, std::greater(),
                             [&](const auto& each) { return time(each).value; });
    if (regions.size() < 2 || study_.points.size() < 2) return;
    for (std::size_t index = 0; index < regions.size(); ++index) {
      if (study_.regions[regions[index].region].encloses) continue;
      if (!model_.dominant) {
        model_.dominant = index;
        model_.dominant_is_clear = true;
      } else if (time(regions[index]).high > time(regions[*model_.dominant]).low) {
        model_.dominant_is_clear = false;
      }
    }
  }

  void add_notes() {
    std::vector<std::string>& notes = model_.notes;
    notes.insert(notes.begin(), study_.notes.begin(), study_.notes.end());
    if (model_.sample.outliers != 0) {
      notes.push_back(fmt::format("Set aside, as far from the other repeats: {}.",
                                  count_text(model_.sample.outliers, "timing")));
    }
    if (model_.verdict.limit == Limit::memory) {
      notes.emplace_back(
          "No one law holds on both sides of the size at which memory runs out. To predict, fit "
          "only runs that have enough.");
    } else if (fit_.misfit > std::max(0.15, 2 * model_.sample.noise)) {
      notes.push_back(fmt::format("The best law misses the timings by {} on average.",
                                  percent_text(fit_.misfit)));
    }
  }

  const Request& request_;
  Model model_;
  const Study& study_;
  Point largest_;
  Expectation expectation_;
  Fit fit_;
  std::optional<TimedTerms> timed_;
};

}  // namespace

Model make_model(Study study, const Request& request) {
  return Modeller(std::move(study), request).build();
}

}  // namespace parallax::model
