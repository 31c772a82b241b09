#include "present/profile_json.h"

#include "present/counters_json.h"
#include "present/run_title.h"

namespace parallax {
namespace {

Json whole_number(double value) {
  return value < 1e19 ? Json(static_cast<std::uint64_t>(value)) : Json(value);
}

class Writer {
 public:
  explicit Writer(const Breakdown& breakdown)
      : run_(*breakdown.run), is_time_(breakdown.metric.empty()) {}

  void add_costs(const Costs& costs, const char* count_key, bool with_tree, Json& object) const {
    object["functions"] = list(costs.functions, count_key, false, false);
    object["sites"] = list(costs.sites, count_key, true, false);
    if (with_tree) object["tree"] = list(costs.tree, count_key, true, true);
  }

  Json lines_json(const Costs& sampled) const {
    Json entries = list(sampled.sites, "samples", false, false);
    for (std::size_t index = 0; index < entries.size(); ++index) {
      add_location(entries[index], sampled_line(run_, sampled.sites[index]));
    }
    return entries;
  }

  void add_details(const ProfileDetails& details, Json& object) const {
    const char* self_key = is_time_ ? "self_s" : "self";
    const char* total_key = is_time_ ? "total_s" : "total";
    const auto add_calls = [&](const char* key, const std::vector<Neighbours::Call>& calls) {
      Json& entries = object[key] = Json::array();
      for (const auto& [name, total] : calls) {
        entries.push_back({{"name", name}, {total_key, amount(total, is_time_)}});
      }
    };
    if (details.neighbours) {
      object["function"] = details.neighbours->function;
      add_calls("callers", details.neighbours->callers);
      add_calls("callees", details.neighbours->callees);
    }
    for (const SourceListing& listing : details.sources) {
      constexpr std::array kStates{"intact", "changed", "missing"};
      Json lines = Json::array();
      for (const SourceListing::Line& line : listing.lines) {
        lines.push_back({{"line", line.number},
                         {self_key, amount(line.self, is_time_)},
                         {total_key, amount(line.total, is_time_)},
                         {"text", line.text ? Json(*line.text) : Json()}});
      }
      object["source"].push_back({{"file", listing.file},
                                  {"state", kStates[static_cast<std::size_t>(listing.state)]},
                                  {"lines", lines}});
    }
  }

  Json time_json(const std::optional<Figure>& figure) const {
    if (!figure) return {};
    return {{"time_s", sum(figure, true)}, {"across_ranks", spread(figure, true)}};
  }

 private:
  Json list(const std::vector<CostLine>& lines, const char* count_key, bool with_site,
            bool with_depth) const {
    const std::string self_key = is_time_ ? "self_s" : "self";
    const std::string total_key = is_time_ ? "total_s" : "total";
    Json entries = Json::array();
    for (const CostLine& line : lines) {
      Json& entry = entries.emplace_back(Json::object());
      entry["name"] = line.function.function;
      if (with_depth) entry["depth"] = line.depth;
      entry[count_key] = sum(line.count, false);
      if (run_.unrecorded.time) entry["self_s"] = entry["total_s"] = nullptr;
      entry[self_key] = sum(line.self, is_time_);
      entry[total_key] = line.total_is_partial ? Json() : sum(line.total, is_time_);
      entry["file"] = or_null(line.function.file);
      entry["line"] = line.function.line == 0 ? Json() : Json(line.function.line);
      if (with_site) entry["site"] = site_json(line.site);
      if (line.counters) {
        add_hardware_counters(entry["counters"], run_, *line.counters);
        add_kernel_counters(entry["counters"], *line.counters);
      }
      entry["ranks"] = or_null(line.ranks);
      Json& across = entry["across_ranks"];
      across[count_key] = spread(line.count, false);
      across[self_key] = spread(line.self, is_time_);
      across[total_key] = line.total_is_partial ? Json() : spread(line.total, is_time_);
    }
    return entries;
  }

  Json site_json(SiteId site) const {
    if (site == kUnknownSite) return {};
    Json object;
    add_location(object, run_.sites[site]);
    object["module"] = or_null(run_.sites[site].module);
    return object;
  }

  static Json amount(double value, bool is_time) {
    return is_time ? Json(value / 1e9) : whole_number(value);
  }

  static Json sum(const std::optional<Figure>& figure, bool is_time) {
    return figure ? amount(figure->sum, is_time) : Json();
  }

  static Json spread(const std::optional<Figure>& figure, bool is_time) {
    if (!figure || !figure->spread) return {};
    const Spread& spread = *figure->spread;
    Json object;
    object["min"] = amount(spread.least, is_time);
    object["mean"] = spread.mean / (is_time ? 1e9 : 1);
    object["max"] = amount(spread.most, is_time);
    object["max_rank"] = spread.rank_with_most;
    return object;
  }

  const Run& run_;
  bool is_time_;
};

Json run_json(const Breakdown& breakdown) {
  const Run& run = *breakdown.run;
  const auto time = [&](Nanos nanos) {
    return run.unrecorded.time ? Json() : Json(seconds(nanos));
  };
  return {{"ranks", run.ranks()},
          {"threads", breakdown.threads + threads_standing_by(run)},
          {"elapsed_s", time(breakdown.window.span.length())},
          {"complete", breakdown.complete},
          {"warnings", texts_json(breakdown.warnings)},
          {"source", run.recording.source},
          {"window_start_s", time(breakdown.window.span.begin)},
          {"window_end_s", time(breakdown.window.span.end)}};
}

}  // namespace

std::string profile_json(const Breakdown& breakdown, const std::vector<UserEvent>& events,
                         const ProfileDetails& details, bool with_tree) {
  const Writer writer(breakdown);
  Json json{{"run", run_json(breakdown)},
            {"metric", breakdown.metric.empty() ? "time" : breakdown.metric},
            {"metrics", breakdown.metrics},
            {"outside_regions",
             writer.time_json(breakdown.has_stacks ? breakdown.unsampled : breakdown.outside)},
            {"not_recorded",
             writer.time_json(breakdown.has_stacks ? breakdown.unseen : breakdown.unrecorded)},
            {"sampled", nullptr},
            {"events", Json::array()}};
  if (breakdown.sampled)
    writer.add_costs(*breakdown.sampled, "samples", with_tree, json["sampled"]);
  for (const UserEvent& event : events) {
    json["events"].push_back({{"name", event.name},
                              {"count", event.count},
                              {"min", event.least},
                              {"mean", event.mean},
                              {"max", event.most},
                              {"deviation", event.deviation},
                              {"sum", event.sum}});
  }
  writer.add_costs(breakdown.exact, "calls", with_tree, json);
  json["lines"] = breakdown.sampled ? writer.lines_json(*breakdown.sampled) : Json();
  writer.add_details(details, json);
  return json_text(json);
}

}  // namespace parallax
