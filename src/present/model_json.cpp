#include <cmath>

#include "present/json.h"
#include "present/model_output.h"

namespace parallax {
namespace {

class ModelJson {
 public:
  explicit ModelJson(const model::Model& model) : model_(model), study_(model.study) {}

  Json whole() const {
    Json json{{"limit", limit(model_.verdict.limit)},
              {"reason", model_.verdict.reason},
              {"limit_at", point(study_.points[study_.largest()])}};
    add_law(json, model_.whole);
    json["predictions"] = list(model_.predictions, &ModelJson::prediction);
    json["parameters"] = study_.parameters;
    json["metric"] = study_.metric.empty() ? "seconds" : study_.metric;
    json["noise"] = model_.sample.freedom > 0 ? Json(model_.sample.noise) : Json();
    json["points"] = points();
    json["orders"] = {{"work", model_.orders.work},
                      {"volume", model_.orders.volume},
                      {"messages", model_.orders.messages}};
    json["halving"] = optional(model_.halving, &ModelJson::halving);
    json["terms"] = optional(model_.terms, &ModelJson::terms);
    json["on_machine"] = optional(model_.on_machine, &ModelJson::terms);
    json["amounts"] = optional(model_.amounts, &ModelJson::amounts);
    json["flop_rate"] = optional(model_.flop_rate, &ModelJson::flop_rate);
    json["scale"] = point(model_.scale);
    json["regions"] = list(model_.regions, &ModelJson::region);
    json["dominant_region"] =
        model_.dominant ? Json(study_.regions[model_.regions[*model_.dominant].region].name)
                        : Json();
    json["largest_worthwhile"] = optional(model_.worth, &ModelJson::worth);
    json["next_runs"] = list(model_.next_runs, &ModelJson::next_run);
    json["notes"] = model_.notes;
    json["warnings"] = texts_json(study_.warnings);
    return json;
  }

 private:
  template <class Item, class Render>
  Json list(const std::vector<Item>& items, Render render) const {
    Json json = Json::array();
    for (const Item& item : items) json.push_back((this->*render)(item));
    return json;
  }

  template <class Item, class Render>
  Json optional(const std::optional<Item>& item, Render render) const {
    return item ? (this->*render)(*item) : Json();
  }

  static Json limit(std::optional<model::Limit> named) { return named ? name_of(*named) : Json(); }
  static Json number(double value) {
    return value == std::floor(value) && value < 1e18 ? Json(std::llround(value)) : Json(value);
  }
  Json formula(const model::Law& law) const { return law_text(law, study_.parameters); }

  /// N and P are always there as n and p. Other parameters have their own names.
  Json point(const model::Point& values) const {
    Json json{{"n", nullptr}, {"p", nullptr}};
    for (std::size_t index = 0; index < values.size(); ++index)
      json[study_.parameters[index]] = number(values[index]);
    if (study_.size) json["n"] = number(values[*study_.size]);
    if (study_.processes) json["p"] = number(values[*study_.processes]);
    return json;
  }

  static Json forecast(Json json, const std::optional<model::Forecast>& time) {
    json["seconds"] = time ? Json(time->value) : Json();
    json["low"] = time ? Json(time->low) : Json();
    json["high"] = time ? Json(time->high) : Json();
    return json;
  }

  static Json times(const model::TermTimes& of) {
    if (of == model::TermTimes()) return nullptr;
    return {{"computation_s", or_null(of[0])},
            {"bandwidth_s", or_null(of[1])},
            {"latency_s", or_null(of[2])},
            {"leads", limit(model::leader_of(of))}};
  }

  Json term(const model::Term& of) const {
    Json json{{"coefficient", of.coefficient}, {"shape", shape_text(of.shape, study_.parameters)}};
    for (std::size_t index = 0; index < study_.parameters.size(); ++index) {
      json["powers"][study_.parameters[index]] = of.shape[index].power();
      json["logs"][study_.parameters[index]] = of.shape[index].logs;
    }
    return json;
  }

  void add_law(Json& json, const model::ScalingLaw& law) const {
    json["formula"] = formula(law.law);
    json["law"] = list(law.law.terms, &ModelJson::term);
    json["leading_term"] = optional(law.leading, &ModelJson::term);
    json["confidence"] = law.leading ? Json(law.confidence) : Json();
    json["misfit"] = law.misfit;
  }

  Json prediction(const model::Prediction& of) const {
    Json json = forecast(point(of.point), of.time);
    json["limit"] = limit(of.limit);
    json["terms"] = times(of.terms);
    json["on_machine"] = times(of.on_machine);
    json["note"] = or_null(of.note);
    return json;
  }

  Json points() const {
    Json all = Json::array();
    for (std::size_t index = 0; index < study_.points.size(); ++index) {
      Json json = point(study_.points[index]);
      json["seconds"] = model_.sample.values[index];
      json["repeats"] = study_.whole[index].size();
      json["fitted_s"] = model_.whole.law(study_.points[index]);
      json["terms"] = model_.terms ? times(model_.terms->measured[index]) : Json();
      json["on_machine"] = model_.on_machine ? times(model_.on_machine->measured[index]) : Json();
      all.push_back(std::move(json));
    }
    return all;
  }

  Json halving(const model::Halving& of) const {
    return {{"smaller", point(study_.points[of.smaller])},
            {"larger", point(study_.points[of.larger])},
            {"ratio", of.ratio},
            {"order", of.order},
            {"limit", limit(of.verdict.limit)},
            {"reason", of.verdict.reason},
            {"check", or_null(of.check)},
            {"confirmed", or_null(of.confirmed)}};
  }

  Json crossing(const model::Crossing& of) const {
    Json json = point(of.point);
    json["along"] = study_.parameters[of.parameter];
    json["below"] = name_of(of.below);
    json["above"] = name_of(of.above);
    return json;
  }

  Json terms(const model::Terms& of) const {
    constexpr std::array kSources{"timings", "runs", "machine"};
    Json json{{"source", kSources[static_cast<std::size_t>(of.source)]}};
    for (std::size_t index = 0; index < model::kTermCount; ++index)
      json[name_of(static_cast<model::Limit>(index))] =
          optional(of.laws[index], &ModelJson::formula);
    json["fixed_s"] = or_null(of.fixed);
    json["per_flop_s"] = or_null(of.per_flop);
    json["per_byte_s"] = or_null(of.per_byte);
    json["per_message_s"] = or_null(of.per_message);
    json["crossings"] = list(of.crossings, &ModelJson::crossing);
    return json;
  }

  Json amounts(const model::Amounts& of) const {
    return {{"computing", formula(of.computing.law)},
            {"bytes", optional(of.bytes, &ModelJson::formula)},
            {"messages", optional(of.messages, &ModelJson::formula)}};
  }

  Json flop_rate(const model::FlopRate& of) const {
    return {{"achieved", of.achieved},
            {"share_of_dgemm", or_null(of.share_of_dgemm)},
            {"share_of_peak", or_null(of.share_of_peak)},
            {"advice", or_null(of.advice)}};
  }

  Json region(const model::RegionLaw& of) const {
    const model::MeasuredRegion& measured = study_.regions[of.region];
    Json json{{"name", measured.name}, {"encloses", measured.encloses}};
    add_location(json, measured.location);
    add_law(json, of);
    json["measured_s"] = or_null(of.measured);
    json["at_scale"] = forecast({}, of.at_scale);
    json["predictions"] = Json::array();
    for (std::size_t index = 0; index < of.predictions.size(); ++index)
      json["predictions"].push_back(
          forecast(point(model_.predictions[index].point), of.predictions[index]));
    return json;
  }

  Json worth(const model::Worth& of) const {
    Json json = point(of.point);
    json["efficiency"] = of.efficiency;
    json["against_p"] = number(of.against);
    json["or_more"] = of.or_more;
    json["fastest_p"] = of.fastest ? number(*of.fastest) : Json();
    return json;
  }

  Json next_run(const model::NextRun& of) const {
    Json json = point(of.point);
    json["why"] = of.why;
    return json;
  }

  const model::Model& model_;
  const model::Study& study_;
};

}  // namespace

std::string model_json(const model::Model& model) {
  return json_text(ModelJson(model).whole());
}

}  // namespace parallax
