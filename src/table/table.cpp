#include "table/table.h"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include <utility>

#include "store/parallel.h"
#include "store/words.h"

namespace parallax::table {
namespace {

using Kind = Keying::Kind;

void rekey(Tally& tally, std::span<const Term> terms, std::size_t axis,
           const std::function<double(double)>& new_key) {
  parallel_for(tally.groups.size(), [&](std::size_t group) {
    CellAdder cells(terms);
    tally.groups[group].for_each(terms.size(), [&](Key key, Sums sums) {
      key[axis] = new_key(key[axis]) + 0.0;
      if (is_known(key[axis])) cells.add(key, sums);
    });
    tally.groups[group] = cells.take();
  });
}

/// Nothing if the values are few whole numbers, which then stand for themselves.
std::optional<Bins> choose_bins(const Plan& plan, std::span<const Tally> tallies,
                                std::size_t axis) {
  if (plan.question.axes[axis].kind == Kind::fitted) {
    Range range;
    for (const Tally& tally : tallies) range.add(tally.ranges[axis]);
    return plan.axes[axis].fit(range);
  }
  std::set<double> classes;
  bool is_fine = false;
  for (const Tally& tally : tallies) {
    for (const auto& [key] : tally.classes[axis].keys()) classes.insert(key);
    is_fine |= tally.is_fine[axis];
  }
  if (!is_fine) return std::nullopt;
  return round_bins(std::vector(classes.begin(), classes.end()), plan.question.axes[axis].base);
}

/// Whether a step that counts once in a cell may pass through several of the axis's values. Joining
/// their cells into a bin would count it once for each.
bool cuts_counted_steps(const Question& question, const Keying& axis) {
  return std::ranges::any_of(question.terms, [&axis](const Term& term) {
    return term.statistic == Statistic::steps && term.of != axis.function;
  });
}

std::vector<Tally> tally_all(std::span<Plan> plans) {
  std::vector<Tally> tallies;
  for (Plan& plan : plans) tallies.push_back(tally(*plan.evaluator, plan.question));
  // A run that must be read again would leave its values out of the rounded bins.
  for (const Kind kind : {Kind::fitted, Kind::digits}) {
    if (!plans.front().question.has(kind)) continue;
    for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
      if (plans.front().question.axes[axis].kind != kind) continue;
      const std::optional<Bins> bins = choose_bins(plans.front(), tallies, axis);
      for (std::size_t run = 0; run < plans.size(); ++run) {
        Keying& keying = plans[run].question.axes[axis];
        keying.kind = bins ? Kind::bin : Kind::value;
        keying.bins = bins.value_or(Bins());
        if (bins && cuts_counted_steps(plans[run].question, keying)) {
          tallies[run].needs_bins = true;
          tallies[run].groups.clear();
        }
        rekey(tallies[run], plans[run].question.terms, axis,
              [&bins](double key) { return bins ? bins->index(key) : std::floor(key); });
      }
    }
    for (std::size_t run = 0; run < plans.size(); ++run) {
      if (tallies[run].needs_bins) tallies[run] = tally(*plans[run].evaluator, plans[run].question);
    }
  }
  return tallies;
}

std::string heading_name(const Plan& plan, std::size_t index, double key) {
  const AxisPlan& axis = plan.axes[index];
  const Keying& keying = plan.question.axes[index];
  if (axis.name.empty()) return "";
  if (keying.kind != Kind::bin) return axis.name_of ? axis.name_of(key) : fmt::format("{}", key);
  if (axis.name_of_bin) return axis.name_of_bin(keying.bins, key);
  return value_text(keying.bins.begin_of(key), axis.unit) + " to " +
         value_text(keying.bins.end_of(key), axis.unit);
}

std::set<double> keys_of(const Plan& plan, const Tally& tally, std::size_t index) {
  const AxisPlan& axis = plan.axes[index];
  const Keying& keying = plan.question.axes[index];
  std::set<double> keys(axis.listed.begin(), axis.listed.end());
  KeyNumbers<1> used;
  for (const Cells& cells : tally.groups) {
    for (const Key& key : cells.keys) used[{key[index]}];
  }
  for (const auto& [key] : used.keys()) keys.insert(key);
  const bool lists_bins = keying.kind == Kind::bin && axis.lists_all_bins;
  const auto count = keying.kind == Kind::object ? plan.evaluator->objects().count(keying.level)
                     : lists_bins                ? static_cast<std::size_t>(keying.bins.count)
                                                 : 0;
  for (std::size_t key = 0; key < count; ++key) {
    if (keying.chosen.empty() || keying.chosen[key]) keys.insert(static_cast<double>(key));
  }
  return keys;
}

/// For each run.
using Numbering = std::vector<HeadingNumbers>;

/// A heading's weight is the value of all its cells together.
void add_weights(const Plan& plan, const Tally& tally, std::size_t index,
                 const HeadingNumbers& numbers, std::vector<double>& weights) {
  const std::vector<Term>& terms = plan.question.terms;
  std::vector<double> all = no_sums(terms);
  std::vector totals(weights.size(), all);
  for (const Cells& cells : tally.groups) {
    cells.for_each(terms.size(), [&](const Key& key, Sums sums) {
      add_sums(terms, sums, totals[numbers.at(key[index])].data());
      add_sums(terms, sums, all.data());
    });
  }
  for (std::size_t heading = 0; heading < totals.size(); ++heading) {
    const double value = plan.formula(totals[heading], all);
    if (is_known(value)) weights[heading] += value;
  }
}

Numbering make_axis(std::span<const Plan> plans, std::span<const Tally> tallies, std::size_t index,
                    Axis& axis) {
  const AxisPlan& first = plans.front().axes[index];
  const Keying& keying = plans.front().question.axes[index];
  axis = {first.name, first.unit};
  if (keying.kind == Kind::bin) axis.bins = keying.bins;
  axis.has_named_bins = first.name_of_bin && keying.bins.width == 1;
  axis.is_named = first.is_named;
  // Runs number their objects and names differently.
  const bool by_name = first.is_named || (plans.size() > 1 && (!axis.bins || axis.has_named_bins));
  std::map<std::pair<std::string, double>, std::uint32_t> known;
  std::vector<double> weights;
  Numbering numbers(plans.size());
  for (std::size_t run = 0; run < plans.size(); ++run) {
    const Plan& plan = plans[run];
    for (const double key : keys_of(plan, tallies[run], index)) {
      std::string name = heading_name(plan, index, key);
      const auto [found, is_new] = known.try_emplace({name, by_name ? 0 : key}, known.size());
      if (is_new) axis.headings.push_back({std::move(name), key});
      numbers[run][key] = found->second;
    }
    weights.resize(known.size());
    if (first.is_named) add_weights(plan, tallies[run], index, numbers[run], weights);
  }
  std::vector<std::uint32_t> order(known.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t heading) {
    return first.is_named                ? -weights[heading]
           : keying.kind == Kind::object ? 0
                                         : axis.headings[heading].key;
  });
  std::vector<Heading> unsorted = std::exchange(axis.headings, {});
  std::vector<std::uint32_t> places(order.size());
  for (const std::uint32_t heading : order) {
    places[heading] = axis.headings.size();
    axis.headings.push_back(std::move(unsorted[heading]));
  }
  for (auto& run : numbers) {
    for (auto& [key, heading] : run) heading = places[heading];
  }
  return numbers;
}

FunctionPtr heading_function(const Plan& plan, std::size_t index, const Heading& heading) {
  const Keying& keying = plan.question.axes[index];
  const double key = heading.key;
  if (keying.kind == Kind::object) {
    return constant(keying.level,
                    [&objects = plan.evaluator->objects(), level = keying.level, key](
                        std::uint32_t thread) { return objects.of(level, thread) == key ? 1 : 0; });
  }
  if (keying.kind == Kind::bin) {
    return mapped(keying.function,
                  [bins = keying.bins, key](double value) { return bins.index(value) == key; });
  }
  if (!plan.axes[index].is_named) {
    return mapped(keying.function, [key](double value) { return value == key; });
  }
  return having_name(keying.function, plan.axes[index].name_of,
                     [name = heading.name](const std::string& own) { return own == name; });
}

}  // namespace

Table make_table(std::span<Plan> plans) {
  std::vector<Tally> tallies = tally_all(plans);
  Table table{plans.front().title, plans.front().unit};
  std::array<Numbering, kAxisCount> numbers;
  for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
    numbers[axis] = make_axis(plans, tallies, axis, table.axes[axis]);
  }
  for (std::size_t run = 0; run < plans.size(); ++run) {
    table.sheets.push_back(
        make_sheet(plans[run], std::exchange(tallies[run], {}),
                   {numbers[kRows][run], numbers[kColumns][run], numbers[kPlanes][run]},
                   table.axes[kRows].headings.size()));
  }
  return table;
}

std::vector<Position> filled_positions(const Table& table) {
  std::set<Position> positions;
  for (const Sheet& sheet : table.sheets) {
    for (const auto& [position, value] : sheet.cells) positions.insert(position);
  }
  return {positions.begin(), positions.end()};
}

std::optional<double> difference(const Table& table, const Sheet& sheet, Position position) {
  const std::optional<double> first = table.sheets.front().at(position);
  const std::optional<double> own = sheet.at(position);
  return first && own ? std::optional(*own - *first) : std::nullopt;
}

FunctionPtr cell_function(const Plan& plan, const Table& table, Position position) {
  FunctionPtr all = plan.question.condition ? plan.question.condition : constant(1);
  for (std::size_t axis = 0; axis < kAxisCount; ++axis) {
    const std::vector<Heading>& headings = table.axes[axis].headings;
    if (position[axis] >= headings.size()) throw UsageError("the table has no such cell");
    all = combined(all, heading_function(plan, axis, headings[position[axis]]),
                   [](double one, double other) { return is_true(one) && is_true(other) ? 1 : 0; });
  }
  return all;
}

}  // namespace parallax::table
