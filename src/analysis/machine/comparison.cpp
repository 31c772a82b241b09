#include "analysis/machine/comparison.h"

#include <fmt/core.h>

#include "store/words.h"

namespace parallax::machine {
namespace {

constexpr double kNotable = 1.1;

class Comparer {
 public:
  void add(const std::string& group, const std::string& name, Unit unit,
           const std::optional<Figure>& first, const std::optional<Figure>& second) {
    lopsided_ |= first.has_value() != second.has_value();
    if (!first || !second) return;
    Difference& figure = figures.emplace_back(Difference{group, name, unit, *first, *second});
    if (first->low <= second->high && second->low <= first->high) return;
    if (figure.speedup() > kNotable) figure.verdict = Difference::Verdict::better;
    if (figure.speedup() < 1 / kNotable) figure.verdict = Difference::Verdict::worse;
  }

  void add(const std::string& group, const std::string& name, Unit unit, const Pace& first,
           const Pace& second) {
    add(group, name + ", alone", unit, first.alone, second.alone);
    add(group, name + ", all busy", unit, first.all, second.all);
  }

  void add(const std::string& group, const NamedCurve& named, const Curve& first,
           const Curve& second) {
    lopsided_ |= first.empty() != second.empty();
    std::vector<std::pair<Curve::Point, Curve::Point>> shared;
    for (const Curve::Point& point : first.points) {
      const auto other = std::ranges::find(second.points, point.bytes, &Curve::Point::bytes);
      if (other != second.points.end()) shared.emplace_back(point, *other);
    }
    if (shared.empty()) return;
    const auto name = [&](const auto& pair) {
      return fmt::format("{}, {}", named.title, bytes_text(pair.first.bytes));
    };
    const auto& small = shared.front();
    if (named.curve == &Network::message_rate) {
      add(group, named.title, Unit::per_second, rate_of(1, small.first.time),
          rate_of(1, small.second.time));
      return;
    }
    add(group, name(small), Unit::seconds, small.first.time, small.second.time);
    if (shared.size() == 1 || !moves_data(named)) return;
    const auto& large = shared.back();
    const auto bytes = static_cast<double>(large.first.bytes);
    add(group, name(large), Unit::bytes_per_second, rate_of(bytes, large.first.time),
        rate_of(bytes, large.second.time));
  }

  void add(const std::vector<Scope>& first, const std::vector<Scope>& second) {
    lopsided_ |= first.size() != second.size();
    for (const Scope& one : first) {
      const auto other = std::ranges::find(second, one.name, &Scope::name);
      lopsided_ |= other == second.end();
      if (other == second.end()) continue;
      for (const NamedCurve& named : kCurves) {
        if (one.has_own_pair || !named.of_two_ranks)
          add(one.name, named, one.network->*named.curve, other->network->*named.curve);
      }
    }
  }

  bool is_lopsided() const { return lopsided_; }

  std::vector<Difference> figures;

 private:
  bool lopsided_ = false;
};

}  // namespace

MachineComparison compare_machines(const Machine& first, const Machine& second) {
  Comparer comparer;
  comparer.add(scopes_of(first), scopes_of(second));
  comparer.add("processor", "multiply-add", Unit::flops, first.fma, second.fma);
  comparer.add("processor", "DGEMM", Unit::flops, first.dgemm, second.dgemm);
  for (const MemoryLevel& level : first.memory) {
    const auto other = std::ranges::find(second.memory, level.name, &MemoryLevel::name);
    if (other == second.memory.end()) continue;
    comparer.add("memory", level.name + " bandwidth", Unit::bytes_per_second, level.bandwidth,
                 other->bandwidth);
    comparer.add("memory", level.name + " latency", Unit::seconds, level.latency, other->latency);
  }
  MachineComparison comparison{std::move(comparer.figures)};
  if (first.ranks != second.ranks || first.hosts != second.hosts) {
    comparison.notes.push_back(fmt::format(
        "The first had {} on {} and the second {} on {}, so the figures of all ranks at once are "
        "not of the same test.",
        count_text(first.ranks, "rank"), count_text(first.hosts, "host"),
        count_text(second.ranks, "rank"), count_text(second.hosts, "host")));
  }
  if (first.noise && second.noise) {
    comparison.notes.push_back(fmt::format(
        "Noise costs ranks in step {} on the first, and {} on the second.",
        percent_text(first.noise->share_in_step), percent_text(second.noise->share_in_step)));
  }
  if (comparer.is_lopsided() || first.memory.size() != second.memory.size())
    comparison.notes.emplace_back("Figures that only one file has are left out.");
  for (const std::string& text : first.warnings) comparison.notes.push_back("First: " + text);
  for (const std::string& text : second.warnings) comparison.notes.push_back("Second: " + text);
  return comparison;
}

}  // namespace parallax::machine
