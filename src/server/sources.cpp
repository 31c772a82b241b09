#include "server/sources.h"

#include <fstream>

#include "analysis/source_listing.h"

namespace parallax::server {
namespace {

namespace fs = std::filesystem;

struct LineCost {
  double sampled = 0;
  double in_calls = 0;
};
using FileCosts = std::map<std::uint32_t, LineCost>;

bool names_file(const Run& run, const std::string& file) {
  return std::ranges::count(run.regions, file, &Region::file) != 0 ||
         std::ranges::any_of(run.sites, [&](const Site& site) {
           return site.file == file ||
                  std::ranges::count(site.inlined_into, file, &SourceLocation::file) != 0;
         });
}

std::map<std::string, FileCosts> costs_by_line(const Breakdown& breakdown) {
  const Run& run = *breakdown.run;
  std::map<std::string, FileCosts> files;
  if (!breakdown.metric.empty()) return files;
  for (const CostLine& cost : breakdown.exact.sites) {
    const Site& site = run.sites[cost.site];
    if (site.line != 0 && cost.self) files[site.file][site.line].in_calls += cost.self->sum / 1e9;
  }
  if (!breakdown.sampled) return files;
  for (const CostLine& cost : breakdown.sampled->sites) {
    const SourceLocation place = sampled_line(run, cost);
    if (place.line != 0 && cost.self) files[place.file][place.line].sampled += cost.self->sum / 1e9;
  }
  return files;
}

}  // namespace

Sources::Sources(const std::vector<std::string>& roots) {
  for (const std::string& root : roots) {
    if (!fs::is_directory(root)) throw UsageError("--source-root " + root + " is not a folder");
    roots_.push_back(fs::canonical(root));
  }
}

Sources::Text Sources::read(const Run& run, const std::string& file) const {
  constexpr std::uintmax_t kLargestSource = 4 << 20;
  Text text;
  for (const Path& root : roots_) {
    // An absolute name replaces the root. Links are resolved first, so that none leads outside.
    std::error_code error;
    const Path path = fs::canonical(root / file, error);
    if (error || !fs::is_regular_file(path, error)) continue;
    if (std::ranges::mismatch(root, path).in1 != root.end()) {
      text.state = "outside";
      continue;
    }
    if (source_state(run, file, path) != SourceListing::State::intact) return {"changed"};
    if (fs::file_size(path, error) > kLargestSource) return {"too_large"};
    std::ifstream stream(path);
    if (!stream) continue;
    text.state = "intact";
    for (std::string line; std::getline(stream, line);) {
      if (line.ends_with('\r')) line.pop_back();
      text.lines.push_back(std::move(line));
    }
    break;
  }
  return text;
}

Json Sources::listing_json(const Run& run, const Window& window, std::string file) const {
  if (!file.empty() && !names_file(run, file)) throw UsageError("the run names no such file");
  std::map<std::string, FileCosts> files = costs_by_line(make_breakdown(run, window, {}));
  std::vector<std::pair<double, std::string>> by_cost;
  for (const auto& [name, lines] : files) {
    double cost = 0;
    for (const auto& [number, line] : lines) cost += std::max(line.sampled, line.in_calls);
    by_cost.emplace_back(cost, name);
  }
  std::ranges::sort(by_cost, std::greater());
  Json names = Json::array();
  for (const auto& [cost, name] : at_most(by_cost, Limits().rows)) names.push_back(name);
  if (file.empty() && by_cost.empty()) return {};
  if (file.empty()) file = by_cost.front().second;
  Json costs = Json::array();
  for (const auto& [number, line] : files[file])
    costs.push_back({{"line", number}, {"self_s", line.sampled}, {"calls_s", line.in_calls}});
  const Text text = read(run, file);
  return {{"file", file},
          {"files", names},
          {"state", text.state},
          {"text", text.lines},
          {"costs", costs}};
}

Json Sources::line_json(const Run& run, const SourceLocation& place) const {
  if (place.line == 0 || place.file.empty()) return {};
  const Text text = read(run, place.file);
  return place.line <= text.lines.size() ? Json(clipped(text.lines[place.line - 1])) : Json();
}

}  // namespace parallax::server
