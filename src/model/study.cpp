#include "model/study.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "analysis/compare/statistics.h"
#include "store/words.h"

namespace parallax::model {
namespace {

std::optional<std::size_t> place_among(std::initializer_list<std::string_view> names,
                                       std::string_view name) {
  const auto* found = std::ranges::find(names, plain_name(name));
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::optional<std::size_t> likeliest(const std::vector<std::string>& names,
                                     std::optional<std::size_t> (*likeness)(std::string_view)) {
  std::optional<std::size_t> best;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::optional<std::size_t> own = likeness(names[index]);
    if (own && (!best || own < likeness(names[*best]))) best = index;
  }
  return best;
}

std::optional<std::size_t> index_of(const std::vector<std::string>& names, std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) found = std::ranges::find(names, plain_name(name), plain_name);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

double typical(const std::vector<double>& repeats) {
  return repeats.empty() ? 0 : compare::estimate(repeats).mean;
}

bool is_named_whole(const std::string& name) {
  return place_among({"main", "total", "whole", "all", "overall", "elapsed"}, name).has_value();
}

/// A region without a timing at some point may not have run there, or may only have been left out.
void warn_of_gaps(Study& study, const std::vector<std::size_t>& parts) {
  std::uint64_t gaps = 0;
  std::string first;
  for (const std::size_t part : parts) {
    const MeasuredRegion& region = study.regions[part];
    for (std::size_t point = 0; point < study.points.size(); ++point) {
      if (region.repeats[point].empty() && gaps++ == 0)
        first = fmt::format("{} at {}", printable(region.name), study.text_of(study.points[point]));
    }
  }
  if (gaps == 0) return;
  study.warnings.push_back(
      {fmt::format(
           "The region {} has no timing, and counts as 0 in the whole.{}", first,
           gaps == 1 ? "" : fmt::format(" In all, {} are missing.", count_text(gaps, "timing"))),
       true});
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

std::optional<std::size_t> size_likeness(std::string_view name) {
  return place_among({"n", "size", "problemsize", "matrixsize", "sizen", "problemsizen", "order",
                      "matrixorder", "dimension"},
                     name);
}

std::optional<std::size_t> processes_likeness(std::string_view name) {
  return place_among({"p", "np", "ranks", "processes", "procs", "nprocs", "nproc", "numprocs",
                      "nranks", "mpiranks", "processors", "ranksp", "processesp", "tasks", "ntasks",
                      "cores", "cpus", "threads", "nodes"},
                     name);
}

std::string number_text(double value) {
  return fmt::format("{:.10g}", value);
}

void Study::assign_roles(const Naming& naming) {
  const auto named = [this](const std::string& name) {
    const std::optional<std::size_t> index = index_of(parameters, name);
    if (index) return index;
    throw UsageError(fmt::format("there is no parameter '{}'. The parameters are: {}", name,
                                 fmt::join(parameters, ", ")));
  };
  size = naming.size.empty() ? likeliest(parameters, size_likeness) : named(naming.size);
  processes = naming.processes.empty() ? likeliest(parameters, processes_likeness)
                                       : named(naming.processes);
  if (size && size == processes) (naming.size.empty() ? size : processes).reset();
}

std::optional<std::size_t> Study::find(std::string_view name) const {
  if (const auto index = index_of(parameters, name)) return index;
  return size_likeness(name) ? size : processes_likeness(name) ? processes : std::nullopt;
}

std::vector<double> Study::values_of(std::size_t parameter) const {
  std::set<double> values;
  for (const Point& point : points) values.insert(point[parameter]);
  return {values.begin(), values.end()};
}

bool Study::varies(std::optional<std::size_t> parameter) const {
  return parameter && std::ranges::any_of(points, [&](const Point& point) {
           return point[*parameter] != points.front()[*parameter];
         });
}

bool Study::varies_alone(std::optional<std::size_t> parameter) const {
  if (!parameter) return false;
  std::set<Point> others;
  for (Point point : points) {
    point[*parameter] = 0;
    if (!others.insert(point).second) return true;
  }
  return false;
}

bool Study::breaks_step(const Point& point) const {
  if (!varies(size) || !varies(processes) || varies_alone(size) || varies_alone(processes))
    return false;
  const auto [first, last] =
      std::ranges::minmax(points, {}, [this](const Point& each) { return each[*processes]; });
  const double power =
      std::log(last[*size] / first[*size]) / std::log(last[*processes] / first[*processes]);
  const auto in_step = [&, &first = first](const Point& each) {
    constexpr double kRounding = 0.1;
    const double expected = first[*size] * std::pow(each[*processes] / first[*processes], power);
    return std::abs(each[*size] / expected - 1) < kRounding;
  };
  return std::ranges::all_of(points, in_step) && !in_step(point);
}

std::tuple<double, double, Point> Study::rank_of(std::size_t point) const {
  const Point& own = points[point];
  return {size ? own[*size] : 0, processes ? own[*processes] : 0, own};
}

std::size_t Study::largest() const {
  std::size_t last = 0;
  for (std::size_t point = 1; point < points.size(); ++point) {
    if (rank_of(point) > rank_of(last)) last = point;
  }
  return last;
}

std::string Study::text_of(const Point& point) const {
  std::string text;
  for (std::size_t index = 0; index < point.size(); ++index)
    text += (index == 0 ? "" : ", ") + parameters[index] + "=" + number_text(point[index]);
  return text;
}

std::size_t PointNumbers::operator()(const Point& point) {
  const auto [entry, is_new] = numbers_.try_emplace(point, numbers_.size());
  if (numbers_.size() > kMostPoints)
    throw Error("a model takes at most " + count_text(kMostPoints) + " different points");
  if (is_new) study_.points.push_back(point);
  return entry->second;
}

void derive_whole(Study& study, const std::vector<std::size_t>& outermost) {
  for (MeasuredRegion& region : study.regions) region.repeats.resize(study.points.size());
  const auto holds_all = [&](std::size_t index) {
    constexpr double kSlack = 1.05;
    const Repeats& own = study.regions[index].repeats;
    return std::ranges::all_of(study.regions, [&](const MeasuredRegion& other) {
      return std::ranges::equal(own, other.repeats, [](const auto& outer, const auto& inner) {
        return !outer.empty() && kSlack * typical(outer) >= typical(inner);
      });
    });
  };
  std::vector<std::size_t> parts = outermost;
  const auto named = std::ranges::find_if(
      outermost, [&](std::size_t index) { return is_named_whole(study.regions[index].name); });
  if (named != outermost.end() && holds_all(*named)) {
    study.regions[*named].encloses = study.regions.size() > 1;
    parts.assign(1, *named);
  }
  if (study.regions.size() > 1) {
    study.notes.push_back(parts.size() == 1
                              ? "The whole is the region " + study.regions[parts[0]].name + "."
                              : fmt::format("The whole is the sum of {} regions.", parts.size()));
  }
  warn_of_gaps(study, parts);
  study.whole.assign(study.points.size(), {});
  for (std::size_t point = 0; point < study.points.size(); ++point) {
    std::vector<double>& sums = study.whole[point];
    for (const std::size_t part : parts)
      sums.resize(std::max(sums.size(), study.regions[part].repeats[point].size()));
    for (const std::size_t part : parts) {
      const std::vector<double>& own = study.regions[part].repeats[point];
      const double middle = typical(own);
      for (std::size_t repeat = 0; repeat < sums.size(); ++repeat)
        sums[repeat] += own.size() == sums.size() ? own[repeat] : middle;
    }
  }
}

}  // namespace parallax::model
