#include "present/check_output.h"
#include "present/compare_output.h"
#include "present/compare_tables.h"
#include "present/json.h"

namespace parallax {
namespace {

using compare::Check;
using compare::CheckedMetric;
using compare::CheckedSetup;
using compare::Column;
using compare::ComparedCause;
using compare::ComparedFunction;
using compare::ComparedRegion;
using compare::Comparison;
using compare::Culprit;
using compare::FunctionFigures;
using compare::Interval;
using compare::RegionFigures;
using compare::Suspect;
using compare::Work;

/// As in the report's JSON.
constexpr std::size_t kMostListed = 100;

Json interval_json(const std::optional<Interval>& interval) {
  return interval ? Json{{"low", interval->low}, {"high", interval->high}} : Json();
}

Json work_json(const Work& work) {
  return {{"time_s", work.time()},
          {"instructions", or_null(work.instructions())},
          {"cycles", or_null(work.cycles())},
          {"ipc", or_null(work.ipc())},
          {"instructions_per_us", or_null(work.instructions_per_microsecond())},
          {"frequency_hz", or_null(work.frequency())},
          {"l2_misses", or_null(work.l2_misses())},
          {"l2_misses_per_1000_instructions", or_null(work.misses_per_thousand())}};
}

Json column_json(const Column& column) {
  Json efficiency;
  for (const FactorRow& row : factor_rows())
    efficiency[row.key] = or_null(column.efficiency.*row.value);
  Json parameters = Json::object();
  for (const auto& [name, value] : column.setting.parameters) parameters[name] = value;
  return {{"label", column.label},
          {"path", column.path.string()},
          {"program", or_null(column.setting.program)},
          {"ranks", column.setting.ranks},
          {"threads", column.setting.threads},
          {"parameters", parameters},
          {"elapsed_s", column.elapsed.mean},
          {"elapsed_interval_s", interval_json(column.elapsed.interval())},
          {"outside_window_s", column.outside_window},
          {"repeats_s", column.repeats},
          {"speedup", or_null(column.speedup)},
          {"speedup_interval", interval_json(column.speedup_interval)},
          {"ideal_speedup", column.speedup ? Json(column.ideal_speedup) : Json()},
          {"efficiency", efficiency},
          {"useful", column.useful ? work_json(*column.useful) : Json()},
          {"peak_memory", or_null(column.peak_memory)},
          {"total_memory", or_null(column.total_memory)},
          {"page_faults", or_null(column.page_faults)}};
}

Json cause_json(const ComparedCause& cause) {
  Json json{{"kind", words_for(cause.kind).name}, {"gain_s", cause.lost}};
  add_location(json, cause.culprits.empty() ? SourceLocation() : cause.culprits.front().location);
  json["ranks"] = cause.ranks;
  const std::string places = culprits_text(cause, 3);
  json["text"] = cause.headline + (places.empty() ? "" : " in " + places) + ". " + cause.evidence +
                 (cause.advice.empty() ? "" : " " + cause.advice);
  json["interval_s"] = interval_json(cause.interval);
  json["within_noise"] = cause.interval ? Json(cause.within_noise()) : Json();
  json["regions"] = Json::array();
  for (const Culprit& culprit : cause.culprits) {
    Json entry{{"number", culprit.region ? Json(*culprit.region + 1) : Json()},
               {"name", culprit.place},
               {"gain_s", culprit.lost}};
    add_location(entry, culprit.location);
    json["regions"].push_back(entry);
  }
  return json;
}

/// Adds `runs`: an entry for each column, which is null where the code never ran.
template <class Code, class Describe>
void add_columns(Json& json, const Comparison& comparison, const Code& code, Describe describe) {
  Json& runs = json["runs"] = Json::array();
  for (std::size_t column = 0; column < code.columns.size(); ++column) {
    const auto threads = static_cast<double>(comparison.columns[column].setting.threads);
    runs.push_back(code.columns[column] ? describe(*code.columns[column], threads) : Json());
  }
}

Json region_json(const Comparison& comparison, const ComparedRegion& region) {
  constexpr std::array kKinds{"between_calls", "parallel", "serial"};
  const bool known = comparison.why_no_causes.empty();
  Json json{{"number", &region - comparison.regions.data() + 1},
            {"name", region.text},
            {"kind", kKinds[static_cast<std::size_t>(region.kind)]}};
  add_location(json, region.location);
  json["lost_s"] = known ? Json(region.lost.sum()) : Json();
  json["innocent"] = known ? Json(region.innocent) : Json();
  json["causes"] = known ? Json::object() : Json();
  for (const ComparedCause& cause : comparison.causes) {
    if (region.lost[cause.kind] != 0)
      json["causes"][words_for(cause.kind).name] = region.lost[cause.kind];
  }
  add_columns(json, comparison, region, [](const RegionFigures& figures, double threads) {
    Json entry = work_json(figures.work);
    entry["visits"] = figures.visits;
    entry["max_time_s"] = figures.slowest;
    entry["balance"] = or_null(figures.balance(threads));
    entry["instruction_balance"] = or_null(figures.instruction_balance(threads));
    return entry;
  });
  return json;
}

Json function_json(const Comparison& comparison, const ComparedFunction& function) {
  Json json{{"name", function.function.function}};
  add_location(json, function.function);
  json["lost_s"] = comparison.lost ? Json(function.lost) : Json();
  add_columns(json, comparison, function, [](const FunctionFigures& figures, double threads) {
    Json entry = work_json(figures.self);
    entry["total_s"] = figures.total;
    entry["max_total_s"] = figures.slowest;
    entry["balance"] = or_null(figures.balance(threads));
    return entry;
  });
  return json;
}

template <class Item, class Describe>
Json list_json(const std::vector<Item>& items, Describe describe,
               std::size_t most = ~std::size_t{0}) {
  Json list = Json::array();
  for (const Item& item : at_most(items, most)) list.push_back(describe(item));
  return list;
}

Json causes_json(const Comparison& comparison) {
  return comparison.why_no_causes.empty() ? list_json(comparison.causes, cause_json) : Json();
}

Json comparison_json(const Comparison& comparison) {
  const auto suspect_json = [](const Suspect& suspect) {
    return Json{{"pattern", suspect.pattern},
                {"matches", suspect.matches},
                {"lost_s", or_null(suspect.lost)},
                {"share", or_null(suspect.share)},
                {"text", suspect.answer}};
  };
  return {
      {"scaling", name_of(comparison.scaling.scaling)},
      {"scaling_reason", comparison.scaling.reason},
      {"verdict", comparison.verdict},
      {"comparable", comparison.comparability.obstacle.empty()},
      {"warnings", texts_json(comparison.comparability.warnings)},
      {"notes", comparison.notes},
      {"runs", list_json(comparison.columns, column_json)},
      {"lost_s", or_null(comparison.lost)},
      {"lost_interval_s", interval_json(comparison.lost_interval)},
      {"within_noise", comparison.lost_interval ? Json(comparison.within_noise()) : Json()},
      {"causes", causes_json(comparison)},
      {"regions", list_json(comparison.regions, std::bind_front(region_json, std::cref(comparison)),
                            kMostListed)},
      {"functions", list_json(comparison.functions,
                              std::bind_front(function_json, std::cref(comparison)), kMostListed)},
      {"suspects", list_json(comparison.suspects, suspect_json)}};
}

Json metric_json(const CheckedMetric& each) {
  return {{"name", name_of(each.metric)},
          {"outcome", name_of(each.outcome)},
          {"base", each.base.mean},
          {"new", each.now.mean},
          {"base_runs", each.base.count},
          {"new_runs", each.now.count},
          {"worse_by", each.worsening},
          {"interval", interval_json(each.interval)},
          {"limit", each.limit},
          {"noise_assumed", each.noise_assumed},
          {"repeats_needed", or_null(each.repeats_needed)}};
}

}  // namespace

std::string compare_json(std::span<const Comparison> comparisons) {
  Json json = comparison_json(comparisons.back());
  Json& others = json["other_series"] = Json::array();
  for (const Comparison& comparison : comparisons.first(comparisons.size() - 1))
    others.push_back(comparison_json(comparison));
  return json_text(json);
}

std::string check_json(const Check& check) {
  const auto setup_json = [](const CheckedSetup& setup) {
    return Json{{"label", setup.label},
                {"metrics", list_json(setup.metrics, metric_json)},
                {"runs", list_json(setup.comparison.columns, column_json)},
                {"causes", causes_json(setup.comparison)}};
  };
  return json_text({{"outcome", name_of(check.outcome)},
                    {"verdict", check.verdict},
                    {"warnings", texts_json(check.warnings)},
                    {"setups", list_json(check.setups, setup_json)}});
}

}  // namespace parallax
