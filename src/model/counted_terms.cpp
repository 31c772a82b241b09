#include "model/counted_terms.h"

#include <cmath>

#include "model/halving.h"

namespace parallax::model {
namespace {

/// One rank sends nothing, whatever the law for more is.
std::optional<Law> law_of_messages(const Study& study, double RunFacts::*amount,
                                   const Expectation& expectation) {
  Repeats repeats;
  for (const RunFacts& facts : study.facts) {
    std::vector<double>& own = repeats.emplace_back();
    if (facts.ranks > 1 && facts.tells_amounts) own.push_back(facts.*amount);
  }
  // A problem of a block or two is hardly distributed, and sends far less than the law.
  constexpr double kFewBlocks = 0.02;
  const Sample sample = make_sample(study.points, repeats, std::max(study.jitter, kFewBlocks));
  if (sample.size() == 0) return std::nullopt;
  return find_law(sample, expectation).law;
}

struct Prices {
  std::optional<double> per_byte, per_message;
};

/// Fits transfer = bytes * per_byte + messages * per_message. That needs messages of several sizes.
std::optional<Prices> fit_prices(const Study& study) {
  std::vector<Point> amounts;
  Repeats times;
  std::vector<double> sizes;
  for (const RunFacts& facts : study.facts) {
    if (!facts.tells_transfer || facts.messages == 0 || facts.transfer == 0) continue;
    amounts.push_back({facts.bytes, facts.messages});
    times.push_back({facts.transfer});
    sizes.push_back(facts.bytes / facts.messages);
  }
  if (sizes.size() < 3 || std::ranges::max(sizes) <= 4 * std::ranges::min(sizes)) return {};
  const Shape bytes{Factor::of(1)};
  const Shape messages{Factor(), Factor::of(1)};
  const Fit fit =
      choose_among(make_sample(amounts, times, study.jitter), {{bytes}, {messages}, {Shape(), 2}});
  Prices prices;
  for (const Term& term : fit.law.terms) {
    if (term.shape == bytes) prices.per_byte = term.coefficient;
    if (term.shape == messages) prices.per_message = term.coefficient;
  }
  if (!prices.per_byte || !prices.per_message) return std::nullopt;
  return prices;
}

/// From the diagnosis, which tells small messages from large ones.
Prices diagnosed_prices(const Study& study) {
  std::vector<double> per_byte, per_message;
  for (const RunFacts& facts : study.facts) {
    if (!facts.tells_transfer) continue;
    const double small = facts.transfer - facts.large_transfer;
    if (facts.large_transfer > 0 && facts.bytes > 0)
      per_byte.push_back(facts.large_transfer / facts.bytes);
    if (small > 0 && facts.messages > 0) per_message.push_back(small / facts.messages);
  }
  Prices prices;
  if (!per_byte.empty()) prices.per_byte = median_of(per_byte);
  if (!per_message.empty()) prices.per_message = median_of(per_message);
  return prices;
}

Terms priced_laws(Terms::Source source, const Amounts& amounts, const Prices& prices) {
  Terms terms{source, {amounts.computing.law}};
  terms.per_byte = prices.per_byte;
  terms.per_message = prices.per_message;
  if (amounts.bytes && prices.per_byte) terms.laws[1] = *amounts.bytes * *prices.per_byte;
  if (amounts.messages && prices.per_message)
    terms.laws[2] = *amounts.messages * *prices.per_message;
  return terms;
}

}  // namespace

bool messages_follow(const Study& study, const Orders& orders) {
  if (!study.size || study.facts.empty()) return false;
  const std::size_t last = study.largest();
  const std::vector<std::size_t> below = points_below(study, last, *study.size);
  if (below.empty()) return false;
  const double sizes = study.points[last][*study.size] / study.points[below.back()][*study.size];
  const auto grows_by = [&](double RunFacts::*amount, double order) {
    const double growth = study.facts[last].*amount / study.facts[below.back()].*amount;
    return std::abs(std::log(growth) / std::log(sizes) - order) < 0.5;
  };
  return grows_by(&RunFacts::bytes, orders.volume) &&
         grows_by(&RunFacts::messages, orders.messages);
}

std::optional<Parts> fit_parts(const Study& study, const std::vector<Shape>& shapes) {
  const std::size_t sizes = points_below(study, study.largest(), *study.size).size() + 1;
  if (sizes < 3 || sizes < study.points.size()) return std::nullopt;
  Repeats computing, rest;
  for (const RunFacts& facts : study.facts) {
    if (!facts.tells_computing) return std::nullopt;
    computing.push_back({facts.computing});
    rest.push_back({facts.elapsed - facts.computing});
  }
  const auto of_size = [&](const Shape& shape) {
    Shape own{};
    own[*study.size] = shape[*study.size];
    return own;
  };
  std::vector<Choice> choices{{Shape(), -kChoiceCost}};
  for (const Shape& shape : {shapes[2], shapes[1]}) {
    if (of_size(shape) != Shape()) choices.push_back({of_size(shape), -kChoiceCost});
  }
  const auto mean_law = [&](const Repeats& times) {
    const Sample sample = make_sample(study.points, times, study.jitter);
    Fit fit = choose_among(sample, choices);
    fit.choose(fit.mean(), sample);
    return fit.law;
  };
  Parts parts{.rest = mean_law(rest)};
  choices.push_back({of_size(shapes[0]), -kChoiceCost - kKnownWorkCost});
  parts.computing = mean_law(computing);
  return parts;
}

Amounts fit_amounts(const Study& study, Expectation expectation, std::optional<Choice> work) {
  Amounts amounts{.bytes = law_of_messages(study, &RunFacts::bytes, expectation),
                  .messages = law_of_messages(study, &RunFacts::messages, expectation)};
  Repeats computing;
  for (const RunFacts& facts : study.facts)
    computing.push_back(facts.tells_computing ? std::vector{facts.computing}
                                              : std::vector<double>());
  expectation.known = work;
  amounts.computing = find_law(make_sample(study.points, computing, study.jitter), expectation);
  return amounts;
}

Terms price_by_runs(const Study& study, const Amounts& amounts) {
  const std::optional<Prices> fitted = fit_prices(study);
  Terms terms =
      priced_laws(Terms::Source::runs, amounts, fitted ? *fitted : diagnosed_prices(study));
  for (const RunFacts& facts : study.facts) {
    double moving = std::min(facts.transfer, facts.large_transfer);
    if (fitted && facts.messages > 0) {
      const double for_bytes = facts.bytes * *fitted->per_byte;
      moving = facts.transfer * for_bytes / (for_bytes + facts.messages * *fitted->per_message);
    }
    TermTimes& times = terms.measured.emplace_back();
    if (facts.tells_transfer) times = {facts.computing, moving, facts.transfer - moving};
  }
  return terms;
}

Terms price_at(const Study& study, const Amounts& amounts, double per_byte, double per_message) {
  Terms terms = priced_laws(Terms::Source::machine, amounts, {per_byte, per_message});
  for (const RunFacts& facts : study.facts) {
    TermTimes& times = terms.measured.emplace_back();
    if (facts.tells_computing && facts.tells_amounts)
      times = {facts.computing, facts.bytes * per_byte, facts.messages * per_message};
  }
  return terms;
}

}  // namespace parallax::model
