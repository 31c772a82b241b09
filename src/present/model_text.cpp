#include <fmt/format.h>

#include <numeric>

#include "present/model_output.h"
#include "store/words.h"

namespace parallax {
namespace {

class ModelText {
 public:
  ModelText(const model::Model& model, const Style& style, bool all)
      : model_(model), study_(model.study), style_(style), all_(all) {}

  std::string whole() {
    add_verdict();
    add_law();
    add_predictions();
    if (model_.terms) add_terms(*model_.terms);
    if (model_.on_machine) add_terms(*model_.on_machine);
    add_rate();
    add_halving();
    add_regions();
    add_worth();
    add_next_runs();
    if (!model_.notes.empty()) lines_.emplace_back();
    for (const std::string& note : model_.notes) lines_.push_back(wrapped(note, "Note: "));
    return joined_lines(lines_);
  }

 private:
  using Rows = std::vector<std::vector<std::string>>;
  static constexpr std::size_t kRows = 12;

  std::string at(const model::Point& point) const { return printable(study_.text_of(point)); }
  std::string formula(const model::Law& law) const { return law_text(law, study_.parameters); }
  std::string amount(std::optional<double> value) const {
    if (!value) return "-";
    return study_.metric.empty() ? seconds_text(*value) : fmt::format("{:.4g}", *value);
  }
  std::string interval(const model::Forecast& time) const {
    return amount(time.low) + " to " + amount(time.high);
  }
  static std::string name(std::optional<model::Limit> limit) {
    return limit ? name_of(*limit) : "-";
  }

  void heading(const std::string& text) {
    lines_.emplace_back();
    lines_.push_back(style_(Ink::bold, wrapped(text)));
  }
  void say(const std::string& text) { lines_.push_back(wrapped(text, "  ")); }
  void table(std::string_view alignment, const Rows& rows) {
    for (const std::string& line : table_lines(alignment, rows)) lines_.push_back("  " + line);
  }

  void add_verdict() {
    const std::string where = at(study_.points[study_.largest()]);
    const std::optional<model::Limit> limit = model_.verdict.limit;
    lines_.push_back(
        style_(Ink::bold, limit ? fmt::format("At {} the limit is {}.", where, name(limit))
                                : fmt::format("At {} the limit is unknown.", where)));
    lines_.push_back(
        wrapped(model_.verdict.reason +
                (limit ? " This names the limit, and not whether the speed is good." : "")));
  }

  void add_law() {
    std::size_t timings = 0;
    for (const std::vector<double>& repeats : study_.whole) timings += repeats.size();
    heading(fmt::format("Scaling law, from {} at {}", count_text(timings, "timing"),
                        count_text(study_.points.size(), "point")));
    const model::ScalingLaw& law = model_.whole;
    say((study_.metric.empty() ? "seconds" : study_.metric) + " = " + formula(law.law));
    if (!law.leading || study_.points.size() == 1) return;
    std::string text = fmt::format("It misses the points by {}", percent_text(law.misfit));
    if (model_.sample.freedom > 0)
      text += ", and repeats vary by " + percent_text(model_.sample.noise);
    say(fmt::format("{}. At {} its leading term is {}{}.", text, at(model_.scale),
                    law.leading->shape == model::Shape()
                        ? "the constant"
                        : shape_text(law.leading->shape, study_.parameters),
                    law.confidence < 0.8 ? ", but other laws fit about as well" : ""));
  }

  void add_predictions() {
    if (model_.predictions.empty()) return;
    heading("Predictions");
    Rows rows{{"", "expected", "95% of runs", "limit"}};
    for (const model::Prediction& each : model_.predictions) {
      rows.push_back({at(each.point), each.time ? amount(each.time->value) : "unknown",
                      each.time ? interval(*each.time) : "-", name(each.limit)});
    }
    table("lrrl", rows);
    for (const model::Prediction& each : model_.predictions) {
      if (!each.note.empty()) say(at(each.point) + ": " + each.note);
    }
  }

  static std::string prices(const model::Terms& terms) {
    std::vector<std::string> parts;
    if (terms.per_flop > 0) parts.push_back(fmt::format("{:.3g} Gflop/s", 1e-9 / *terms.per_flop));
    if (terms.per_byte) parts.push_back(fmt::format("{:.3g} GB/s", 1e-9 / *terms.per_byte));
    if (terms.per_message) parts.push_back(seconds_text(*terms.per_message) + " a message");
    return parts.empty() ? "" : fmt::format(": {}", fmt::join(parts, ", "));
  }

  void add_term_laws(const model::Terms& terms) {
    for (std::size_t term = 0; term < model::kTermCount; ++term) {
      const std::string lead = fmt::format("  {:<13}", name(static_cast<model::Limit>(term)));
      std::string text = terms.laws[term] ? formula(*terms.laws[term]) : "too small to be seen";
      if (model_.amounts && term > 0) {
        const std::optional<model::Law>& law =
            term == 1 ? model_.amounts->bytes : model_.amounts->messages;
        text = law ? fmt::format("{} {} a rank", formula(*law), term == 1 ? "bytes" : "messages")
                   : "unknown, since no run shows messages between ranks";
      }
      lines_.push_back(wrapped(text, lead));
    }
    if (terms.fixed) lines_.push_back("  fixed time   " + amount(terms.fixed));
  }

  void add_terms(const model::Terms& terms) {
    constexpr std::array kTitles{"fitted to the timings", "at the runs' own rates",
                                 "at the machine's rates"};
    heading(fmt::format("The three terms, {}{}", kTitles[static_cast<std::size_t>(terms.source)],
                        prices(terms)));
    const bool on_machine = terms.source == model::Terms::Source::machine;
    if (!on_machine && study_.points.size() > 1) add_term_laws(terms);

    std::vector<std::size_t> order(study_.points.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [this](std::size_t point) { return study_.rank_of(point); });
    const std::size_t shown = all_ ? order.size() : std::min(order.size(), 3 * kRows);
    Rows rows{{"", "measured", "computation", "bandwidth", "latency", "largest"}};
    const auto add_row = [&](const model::Point& point, std::optional<double> time,
                             const model::TermTimes& times) {
      rows.push_back({at(point), amount(time), amount(times[0]), amount(times[1]), amount(times[2]),
                      name(model::leader_of(times))});
    };
    for (const std::size_t point : std::span(order).last(shown))
      add_row(study_.points[point], model_.sample.values[point], terms.measured[point]);
    for (const model::Prediction& each : model_.predictions) {
      const model::TermTimes& times = on_machine ? each.on_machine : each.terms;
      if (times != model::TermTimes()) add_row(each.point, {}, times);
    }
    table("lrrrrl", rows);
    if (shown < order.size())
      say("--all lists " + count_text(order.size() - shown, "smaller point") + ".");
    for (const model::Crossing& each : terms.crossings) {
      say(fmt::format("As {} grows, {} overtakes {} at about {}.",
                      study_.parameters[each.parameter], name(each.above), name(each.below),
                      at(each.point)));
    }
  }

  void add_rate() {
    if (!model_.flop_rate) return;
    const model::FlopRate& rate = *model_.flop_rate;
    heading("Flop rate");
    std::string text = fmt::format("At {} each process does {:.3g} Gflop/s",
                                   at(study_.points[study_.largest()]), rate.achieved / 1e9);
    if (rate.share_of_dgemm) text += ", " + percent_text(*rate.share_of_dgemm) + " of DGEMM's rate";
    if (rate.share_of_peak)
      text += ", " + percent_text(*rate.share_of_peak) + " of the processor's peak";
    if (!rate.share_of_dgemm && !rate.share_of_peak)
      text += ". A --machine file with flop rates gives its share";
    say(text + ". " + rate.advice);
  }

  void add_halving() {
    if (!model_.halving) return;
    const model::Halving& halving = *model_.halving;
    const bool said = halving.verdict.reason == model_.verdict.reason;
    if (said && halving.check.empty()) return;
    heading(fmt::format("The halving rule: {}{}",
                        halving.verdict.limit ? name(halving.verdict.limit) : "no verdict",
                        halving.confirmed == false ? ", which the runs refute" : ""));
    say((said ? "" : halving.verdict.reason) + " " + halving.check);
  }

  void add_regions() {
    if (model_.regions.size() < 2 || study_.points.size() < 2) return;
    heading(fmt::format("Regions, at {} and at {}", at(study_.points[study_.largest()]),
                        at(model_.scale)));
    const std::size_t shown =
        all_ ? model_.regions.size() : std::min(model_.regions.size(), kRows / 2);
    Rows rows{{"measured", "expected", "95% of runs", "region and law"}};
    for (const model::RegionLaw& region : std::span(model_.regions).first(shown)) {
      if (region.law.terms.empty()) continue;
      const model::MeasuredRegion& measured = study_.regions[region.region];
      rows.push_back({amount(region.measured),
                      region.at_scale ? amount(region.at_scale->value) : "-",
                      region.at_scale ? interval(*region.at_scale) : "-",
                      fitted_name(measured.label.empty() ? measured.name : measured.label, 56) +
                          (measured.encloses ? " (with its parts)" : "")});
      rows.push_back({"", "", "", style_(Ink::faint, printable("  " + formula(region.law)))});
    }
    table("rrrl", rows);
    if (shown < model_.regions.size())
      say("--all lists " + count_text(model_.regions.size() - shown, "smaller region") + ".");
    if (!model_.dominant) return;
    say(fmt::format("At that scale, the largest part {} {}.",
                    model_.dominant_is_clear ? "will be" : "is likely, but not sure, to be",
                    study_.regions[model_.regions[*model_.dominant].region].name));
  }

  void add_worth() {
    if (!model_.worth) return;
    const model::Worth& worth = *model_.worth;
    const std::string p = study_.parameters[*study_.processes] + "=";
    const std::string fewest = p + model::number_text(worth.against);
    heading("Worth paying for");
    if (worth.fastest == worth.against)
      return say("More processes than " + fewest +
                 " are no faster. If each brings its own work, that is as it should be.");
    say(fmt::format(
        "{} {}: the efficiency against {} is {} there{}.{}", worth.or_more ? "At least" : "Up to",
        at(worth.point), fewest, percent_text(worth.efficiency),
        worth.or_more ? "" : ", and under " + percent_text(worth.threshold) + " beyond",
        worth.fastest ? " The time is shortest at " + p + model::number_text(*worth.fastest) + "."
                      : ""));
  }

  void add_next_runs() {
    if (model_.next_runs.empty()) return;
    heading("Runs to add");
    for (const model::NextRun& run : model_.next_runs) say(at(run.point) + ", " + run.why + ".");
  }

  const model::Model& model_;
  const model::Study& study_;
  const Style& style_;
  bool all_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string model_text(const model::Model& model, const Style& style, bool all) {
  return ModelText(model, style, all).whole();
}

}  // namespace parallax
