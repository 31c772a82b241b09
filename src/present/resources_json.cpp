#include "present/resources_json.h"

namespace parallax {
namespace {

Json location_json(const std::optional<SourceLocation>& location) {
  Json json;
  if (location && *location != SourceLocation()) add_location(json, *location);
  return json;
}

Json thread_counters_json(const Report& report) {
  const Resources& resources = report.resources;
  const Run& run = *report.run;
  if (resources.hardware.empty() && resources.kernel.empty()) return {};
  const auto of = [](const std::vector<CounterTotals>& threads, std::size_t index) {
    return threads.empty() ? CounterTotals() : threads[index];
  };
  Json list = Json::array();
  for (std::size_t index = 0; index < run.threads.size(); ++index) {
    Json entry{{"rank", run.threads[index].rank}, {"thread", run.threads[index].number}};
    add_hardware_counters(entry, run, of(resources.hardware, index));
    add_kernel_counters(entry, of(resources.kernel, index));
    list.push_back(std::move(entry));
  }
  return list;
}

Json hot_functions_json(const Report& report) {
  Json list;
  for (const HotFunction& function : report.resources.hot_functions) {
    Json entry{{"name", function.name},
               {"self_s", seconds(function.time)},
               {"share", function.share},
               {"hottest_line", location_json(function.line)}};
    add_hardware_counters(entry, *report.run, function.counters);
    list.push_back(std::move(entry));
  }
  return list;
}

}  // namespace

Json hot_spot_json(const std::optional<HotSpot>& spot) {
  if (!spot) return {};
  Json json = location_json(spot->line);
  json["share"] = spot->share;
  json["calling"] = or_null(spot->library);
  json["caller"] = location_json(spot->location == spot->line ? spot->caller : spot->location);
  return json;
}

void add_resources(Json& json, const Report& report) {
  const Run& run = *report.run;
  const Resources& resources = report.resources;
  add_hardware_counters(json["counters"], run, report.counters);
  add_kernel_counters(json["counters"], resources.kernel_sum);
  json["thread_counters"] = thread_counters_json(report);
  json["hot_functions"] = hot_functions_json(report);
  for (std::size_t rank = 0; rank < json["ranks"].size(); ++rank) {
    Json& curve = json["ranks"][rank]["resident_memory"];
    if (resources.memory.empty()) continue;
    for (const std::optional<std::uint64_t>& bytes : resources.memory[rank]) {
      curve.push_back(or_null(bytes));
    }
  }
  for (std::size_t index = 0; index < json["regions"].size(); ++index) {
    const CodeRegion& region = report.diagnosis->regions[index];
    Json& entry = json["regions"][index];
    add_hardware_counters(entry, run, region.counters);
    add_kernel_counters(entry, region.counters);
    entry["hot_spot"] = hot_spot_json(region.hot_spot);
  }
  for (std::size_t index = 0; index < json["findings"].size(); ++index) {
    const Finding& finding = report.findings[index];
    Json& entry = json["findings"][index];
    entry["hot_spot"] = hot_spot_json(finding.hot_spot);
    entry["region"] = location_json(finding.region_location.value_or(finding.location));
  }
}

}  // namespace parallax
