#include "launch/sweep_plan.h"

#include <fmt/format.h>

#include <charconv>
#include <iomanip>
#include <set>
#include <sstream>

#include "format/settings.h"
#include "store/file.h"

namespace parallax::launch {
namespace {

using Words = std::vector<std::string>;
constexpr std::size_t kMostPoints = 10'000;

struct Axis {
  std::string name;
  Words values;
  bool is_layout() const { return name == "ranks" || name == "threads"; }
};

Axis parse_axis(const std::string& name, const std::string& list) {
  Axis axis{name};
  std::istringstream items(list + ",");
  for (std::string value; std::getline(items, value, ',');) {
    value.erase(0, value.find_first_not_of(' '));
    value.erase(value.find_last_not_of(' ') + 1);
    if (axis.is_layout()) {
      int number = 0;
      const char* end = value.data() + value.size();
      if (std::from_chars(value.data(), end, number).ptr != end || number < 1) {
        throw UsageError(
            fmt::format("--{} takes whole numbers from 1, such as 1,2,4, not '{}'", name, list));
      }
      value = std::to_string(number);
    }
    if (value.empty()) throw UsageError(fmt::format("the list for {} has an empty value", name));
    axis.values.push_back(value);
  }
  return axis;
}

bool mentions(const Words& words, const std::string& name) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return word.find("{" + name + "}") != std::string::npos;
  });
}

/// The launcher, if there is to be one, and the program.
Words command_pattern(const SweepRequest& request) {
  Words words;
  std::istringstream launcher(request.launcher);
  for (std::string word; launcher >> std::quoted(word);) words.push_back(word);
  const bool has_own = format::is_launcher_name(Path(request.command.front()).filename().string());
  const bool counts_ranks =
      request.ranks.empty() || mentions(words, "ranks") || mentions(request.command, "ranks");
  if (words.empty() && !has_own && !counts_ranks) {
    words = {"mpirun"};
    // Open MPI would bind each of up to two ranks, with all its threads, to one core.
    if (!request.threads.empty()) words.insert(words.end(), {"--bind-to", "none"});
  }
  words.insert(words.end(), request.command.begin(), request.command.end());
  if (counts_ranks) return words;
  for (std::size_t index = 1; index < words.size() && words[index].find('/') == std::string::npos;
       ++index) {
    const std::string& word = words[index];
    const bool of_launcher = has_own || index + request.command.size() < words.size();
    if (of_launcher && (word == "-n" || word == "-np" || word == "--np" || word == "--ntasks" ||
                        word.starts_with("--ntasks=")))
      throw UsageError("the command fixes the number of ranks. Write " + word + " {ranks} there");
  }
  words.insert(words.begin() + 1, {"-n", "{ranks}"});
  return words;
}

/// In one pass, so that braces in a value stay as they are.
std::string filled_in(const std::string& word, const std::vector<Parameter>& parameters) {
  std::string text;
  for (std::size_t at = 0; at < word.size();) {
    const auto named = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
      return std::string_view(word).substr(at).starts_with("{" + parameter.name + "}");
    });
    text += named == parameters.end() ? word.substr(at, 1) : named->value;
    at += named == parameters.end() ? 1 : named->name.size() + 2;
  }
  return text;
}

std::string folder_name(const std::vector<Parameter>& parameters) {
  constexpr std::size_t kLongestValue = 24;
  std::string name;
  for (const auto& [key, value] : parameters) {
    std::string plain = value.substr(0, kLongestValue);
    std::ranges::replace_if(
        plain, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
    if (plain != value) plain += fmt::format("-{:06x}", checksum(value) >> 40);
    name += fmt::format("{}{}-{}", name.empty() ? "" : "_", key, plain);
  }
  return name;
}

std::vector<Axis> axes_of(const SweepRequest& request, const Words& pattern) {
  std::vector<Axis> axes;
  const char* size = mentions(pattern, "size") && !mentions(pattern, "n") ? "size" : "n";
  for (const auto& [name, list] : {std::pair("ranks", &request.ranks),
                                   {"threads", &request.threads},
                                   {size, &request.sizes}}) {
    if (!list->empty()) axes.push_back(parse_axis(name, *list));
  }
  for (const std::string& other : request.others) {
    const auto [name, list] = parse_parameter(other);
    if (Axis{name}.is_layout())
      throw UsageError(fmt::format("use --{} instead of --set {}", name, other));
    if (std::ranges::count(axes, name, &Axis::name) != 0)
      throw UsageError(name + " is given twice");
    axes.push_back(parse_axis(name, list));
  }
  for (const Axis& axis : axes) {
    if (!axis.is_layout() && axis.values.size() > 1 && !mentions(pattern, axis.name)) {
      throw UsageError(fmt::format(
          "the command would be the same for each {0}. Write {{{0}}} where the value belongs",
          axis.name));
    }
  }
  for (const std::string name : {"ranks", "threads", "n"}) {
    if (mentions(pattern, name) && std::ranges::count(axes, name, &Axis::name) == 0) {
      throw UsageError(fmt::format("the command has {{{}}}, but --{} is not given", name,
                                   name == "n" ? "size" : name));
    }
  }
  return axes;
}

using Points = std::vector<std::vector<Parameter>>;

Points crossed(const Points& points, const Axis& axis) {
  if (points.size() * axis.values.size() > kMostPoints)
    throw UsageError(fmt::format("a sweep has at most {} points", kMostPoints));
  Points more;
  for (const std::vector<Parameter>& point : points) {
    for (const std::string& value : axis.values)
      more.emplace_back(point).push_back({axis.name, value});
  }
  return more;
}

Points zipped(Points points, const Axis& axis) {
  if (axis.values.size() != points.size()) {
    throw UsageError(
        fmt::format("--weak needs one {} for each of the {} numbers of ranks or threads", axis.name,
                    points.size()));
  }
  for (std::size_t index = 0; index < points.size(); ++index)
    points[index].push_back({axis.name, axis.values[index]});
  return points;
}

}  // namespace

Parameter parse_parameter(const std::string& text) {
  const auto end = std::ranges::find_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '-'; });
  if (end == text.begin() || end == text.end() || *end != '=' || text.front() == '-')
    throw UsageError("--set takes NAME=VALUE, with letters and digits in NAME, not '" + text + "'");
  return {{text.begin(), end}, {end + 1, text.end()}};
}

std::vector<SweepPoint> plan_sweep(const SweepRequest& request) {
  const Words pattern = command_pattern(request);
  Points points(1);
  for (const Axis& axis : axes_of(request, pattern)) {
    const bool goes_along = request.weak && !axis.is_layout() && axis.values.size() > 1;
    points = goes_along ? zipped(std::move(points), axis) : crossed(points, axis);
  }
  std::vector<SweepPoint> plan;
  std::set<std::string> names;
  for (const std::vector<Parameter>& parameters : points) {
    SweepPoint point{parameters.empty() ? "runs" : folder_name(parameters), parameters};
    if (!names.insert(point.name).second)
      throw UsageError("the lists name " + point.name + " twice");
    for (const std::string& word : pattern) point.command.push_back(filled_in(word, parameters));
    const auto threads = std::ranges::find(parameters, "threads", &Parameter::name);
    if (threads != parameters.end()) point.threads = threads->value;
    if (request.weak) point.parameters.push_back({"scaling", "weak"});
    plan.push_back(std::move(point));
  }
  return plan;
}

}  // namespace parallax::launch
