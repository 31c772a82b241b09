#include "server/overview.h"

#include "analysis/timeline/instances.h"
#include "present/compare_output.h"
#include "present/compare_tables.h"
#include "present/efficiency_factors.h"
#include "present/machine_tables.h"
#include "present/run_title.h"
#include "server/page_json.h"

namespace parallax::server {
namespace {

constexpr std::size_t kLongestSentence = 1500;
constexpr std::size_t kMostRemarks = 20;

Json sentence(const std::string& text) {
  return clipped(text, kLongestSentence);
}

Json remarks_json(const std::vector<Warning>& warnings) {
  Json list = Json::array();
  for (const Warning& warning : at_most(warnings, kMostRemarks))
    list.push_back({{"text", sentence(warning.text)}, {"serious", warning.serious}});
  return list;
}

Json finding_json(const Report& report, const Finding& finding,
                  const std::optional<timeline::Instance>& instance) {
  Json json{{"kind", name_of(finding.cause)},
            {"gain_s", seconds(finding.gain)},
            {"share", ratio(finding.gain, report.window.span.length())},
            {"headline", sentence(finding.headline)},
            {"evidence", sentence(finding.evidence)},
            {"advice", sentence(finding.advice)},
            {"location", location_json(finding.location)},
            {"instance", nullptr}};
  if (!instance) return json;
  // An OpenMP finding is about the whole team.
  const Process& process = report.run->processes[report.run->threads[instance->thread].rank];
  const bool team = finding.code && finding.code->parallel;
  json["instance"] = {{"threads", team ? Json{process.first_thread, process.thread_count}
                                       : Json{instance->thread, 1}},
                      {"cause", span_json(instance->cause)},
                      {"context", span_json(instance->context)}};
  return json;
}

Json fit_json(const machine::MessageFit& fit) {
  Json tables = Json::array();
  for (const auto& [rows, note] : fit_tables(fit))
    tables.push_back({{"rows", rows}, {"note", note}});
  return {{"figures", fit_figures(fit)},
          {"verdict", sentence(fit.verdict)},
          {"warnings", remarks_json(fit.warnings)},
          {"tables", tables}};
}

Json factors_json(const compare::Comparison& comparison) {
  Json list = Json::array();
  for (const FactorRow& row : shown_factors(comparison)) {
    const std::string_view title = row.title;
    const std::size_t indent = title.find_first_not_of(' ');
    Json values = Json::array();
    for (const compare::Column& column : comparison.columns)
      values.push_back(or_null(column.efficiency.*row.value));
    list.push_back({{"key", row.key},
                    {"name", title.substr(indent)},
                    {"depth", indent / 2},
                    {"values", values}});
  }
  return list;
}

Json compared_regions_json(const compare::Comparison& comparison) {
  constexpr std::size_t kMostRegions = 30;
  Json list = Json::array();
  for (const compare::ComparedRegion& region : at_most(comparison.regions, kMostRegions)) {
    Json times = Json::array();
    for (const auto& figures : region.columns)
      times.push_back(figures ? Json(figures->work.time()) : Json());
    list.push_back({{"name", clipped(region.label)},
                    {"location", location_json(region.location)},
                    {"lost_s", comparison.why_no_causes.empty() ? Json(region.lost.sum()) : Json()},
                    {"times_s", times}});
  }
  return list;
}

Json series_json(const compare::Comparison& comparison) {
  Json runs = Json::array();
  for (const compare::Column& column : comparison.columns) {
    const std::optional<compare::Interval>& interval = column.speedup_interval;
    runs.push_back({{"label", clipped(column.label)},
                    {"threads", column.setting.threads},
                    {"elapsed_s", column.elapsed.mean},
                    {"speedup", or_null(column.speedup)},
                    {"interval", interval ? Json{interval->low, interval->high} : Json()},
                    {"ideal_speedup", column.ideal_speedup}});
  }
  Json causes = Json::array();
  double named = 0;
  for (const compare::ComparedCause* cause : notable_causes(comparison)) {
    named += cause->lost;
    causes.push_back({{"kind", words_for(cause->kind).name},
                      {"gain_s", cause->lost},
                      {"headline", sentence(cause->headline)},
                      {"places", sentence(culprits_text(*cause, 2))},
                      {"evidence", sentence(cause->evidence)},
                      {"advice", sentence(cause->advice)},
                      {"within_noise", cause->within_noise()}});
  }
  const bool explained = comparison.lost && comparison.why_no_causes.empty();
  const double elapsed = comparison.columns.back().elapsed.mean;
  return {{"title", clipped(comparison.title)},
          {"verdict", sentence(comparison.verdict)},
          {"warnings", remarks_json(comparison.comparability.warnings)},
          {"notes", comparison.notes},
          {"runs", runs},
          {"factors", factors_json(comparison)},
          {"ideal_s", explained ? Json(elapsed - *comparison.lost) : Json()},
          {"rest_s", explained ? Json(*comparison.lost - named) : Json()},
          {"causes", causes},
          {"why_no_causes", or_null(comparison.why_no_causes)},
          {"regions", compared_regions_json(comparison)}};
}

}  // namespace

std::string overview_json(const Report& report, const machine::MessageFit* fit) {
  Json factors = Json::array();
  for (const auto& [depth, name, value, meaning] : efficiency_factors(report, false))
    factors.push_back(
        {{"depth", depth}, {"name", name}, {"value", or_null(value)}, {"meaning", meaning}});
  Json findings = Json::array();
  const auto instances = timeline::find_instances(report);
  for (const Finding& finding : at_most(report.findings, kMostRemarks))
    findings.push_back(finding_json(report, finding, instances[findings.size()]));
  const Run& run = *report.run;
  return packed(
      {{"title", run_title(run, report.threads, report.uses_mpi)},
       {"elapsed_s", run.unrecorded.time ? Json() : Json(seconds(report.window.span.length()))},
       {"window", report.window.description},
       {"verdict", sentence(report.verdict)},
       {"warnings", remarks_json(report.warnings)},
       {"factors", factors},
       {"why_no_factors", or_null(report.efficiency.why_unknown)},
       {"findings", findings},
       {"machine", fit == nullptr ? Json() : fit_json(*fit)},
       {"why_undiagnosed", or_null(report.why_undiagnosed)}});
}

std::string comparisons_json(std::span<const compare::Comparison> comparisons) {
  Json list = Json::array();
  for (const compare::Comparison& comparison : comparisons) list.push_back(series_json(comparison));
  return packed(list);
}

}  // namespace parallax::server
