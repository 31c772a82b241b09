#include "analysis/call_graph.h"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <set>

#include "store/words.h"

namespace parallax {
namespace {

std::vector<Neighbours::Call> largest_first(const std::map<std::string, double>& totals) {
  std::vector<Neighbours::Call> calls;
  calls.reserve(totals.size());
  for (const auto& [function, total] : totals) calls.push_back({function, total});
  std::ranges::stable_sort(calls, std::greater(), &Neighbours::Call::total);
  return calls;
}

Neighbours neighbours_in(const std::vector<CostLine>& tree, const std::string& function) {
  Neighbours result{function};
  std::map<std::string, double> callers;
  std::map<std::string, double> callees;
  std::vector<std::string_view> path;
  for (const CostLine& line : tree) {
    const std::string& name = line.function.function;
    path.resize(line.depth);
    if (name == function && line.self) result.self += line.self->sum;
    if (name == function && std::ranges::count(path, name) == 0) result.total += line.total.sum;
    if (!path.empty() && (name == function || path.back() == function)) {
      const std::array<std::string_view, 2> call{path.back(), name};
      const bool recurs =
          std::search(path.begin(), path.end(), call.begin(), call.end()) != path.end();
      if (!recurs && name == function) callers[std::string(path.back())] += line.total.sum;
      if (!recurs && path.back() == function) callees[name] += line.total.sum;
    }
    path.push_back(name);
  }
  result.callers = largest_first(callers);
  result.callees = largest_first(callees);
  return result;
}

}  // namespace

Neighbours find_neighbours(const Breakdown& breakdown, const std::string& name) {
  std::vector<const Costs*> trees{&breakdown.exact};
  if (breakdown.has_stacks) trees.insert(trees.begin(), &*breakdown.sampled);
  std::set<std::string> similar;
  for (const Costs* costs : trees) {
    for (const CostLine& line : costs->tree) {
      const std::string& function = line.function.function;
      if (function == name) return neighbours_in(costs->tree, name);
      if (strcasestr(function.c_str(), name.c_str()) != nullptr) similar.insert(function);
    }
  }
  if (similar.size() == 1) return find_neighbours(breakdown, *similar.begin());
  if (similar.empty()) {
    throw UsageError(fmt::format("the profile has no function '{}'", printable(name)));
  }
  constexpr std::size_t kShown = 8;
  const std::size_t count = similar.size();
  if (count > kShown) similar.erase(std::next(similar.begin(), kShown), similar.end());
  throw UsageError(printable(fmt::format("'{}' fits {}; choose one, such as: {}", name,
                                         count_text(count, "function"), fmt::join(similar, ", "))));
}

}  // namespace parallax
