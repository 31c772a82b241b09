#include "server/analyses.h"

#include "analysis/timeline/metric.h"
#include "server/kept_texts.h"
#include "store/parallel.h"
#include "table/analysis.h"

namespace parallax::server {
namespace {

using table::kAll;
using table::kColumns;
using table::kPlanes;
using table::kRows;

constexpr std::size_t kAskedRows = 1024, kAskedColumns = 512, kAskedPlanes = 1000, kMostLongest = 8;
/// Tiles have 22 bits for a key.
constexpr zoom::Key kPlainKeys = 1 << 20, kNegativeKey = 2 * kPlainKeys;

table::Analysis analysis_of(const std::string& text, const std::string& view) {
  const std::optional<std::string> file = kept_text(text);
  if (!file) return table::Analysis::of_expression(text);
  table::Analysis analysis = table::Analysis::of_text(*file, "");
  if (!view.empty()) analysis.choose_view(view);
  return analysis;
}

/// The units of web/src/data/types.ts.
const char* page_unit(const table::Unit& unit) {
  if (unit.is_fraction) return "share";
  if (unit.seconds == 1 && unit.bytes == 0) return "s";
  return unit.seconds == -1 ? "per_second" : unit.bytes == 1 ? "bytes" : "count";
}

/// Empty bins between others stay, so that the scale is even.
std::vector<std::uint32_t> shown_columns(const table::Table& result, std::uint32_t plane) {
  const table::Axis& axis = result.axes[kColumns];
  std::vector<std::uint32_t> columns;
  for (std::uint32_t column = 0; column < axis.headings.size(); ++column) {
    if (!result.sheets.front().at({kAll, column, plane})) continue;
    while (axis.bins && !axis.has_named_bins && !columns.empty() && columns.back() + 1 < column) {
      columns.push_back(columns.back() + 1);
    }
    columns.push_back(column);
  }
  return columns;
}

Json plane_json(const table::Table& result, std::size_t wanted) {
  const auto& [rows, across, planes] = result.axes;
  const table::Sheet& sheet = result.sheets.front();
  const auto plane = static_cast<std::uint32_t>(wanted < planes.headings.size() ? wanted : 0);
  std::vector<std::uint32_t> columns = shown_columns(result, plane);
  const bool is_cut = columns.size() > kAskedColumns || rows.headings.size() > kAskedRows ||
                      planes.headings.size() > kAskedPlanes;
  columns.resize(std::min(columns.size(), kAskedColumns));
  Json json = {{"title", clipped(result.title)},
               {"unit", page_unit(result.unit)},
               {"symbol", result.unit.symbol},
               {"is_cut", is_cut},
               {"plane", plane},
               {"planes", Json::array()},
               {"rows", Json::array()},
               {"columns", Json::array()},
               {"column_numbers", columns},
               {"edges", nullptr},
               {"values", Json::array()}};
  for (const table::Heading& heading :
       at_most(planes.headings, planes.name.empty() ? 0 : kAskedPlanes)) {
    json["planes"].push_back(clipped(heading.name));
  }
  for (const std::uint32_t column : columns) {
    json["columns"].push_back(
        clipped(across.name.empty() ? result.title : across.headings[column].name));
    if (across.bins && !across.has_named_bins) {
      json["edges"].push_back(
          table::value_text(across.bins->begin_of(across.headings[column].key), across.unit));
    }
  }
  for (std::uint32_t row = 0; row < std::min(kAskedRows, rows.headings.size()); ++row) {
    json["rows"].push_back(clipped(rows.headings[row].name, 60));
    Json& line = json["values"].emplace_back(Json::array());
    for (const std::uint32_t column : columns)
      line.push_back(or_null(sheet.at({row, column, plane})));
  }
  return json;
}

struct FoundStretch {
  Span span;
  std::uint32_t thread = 0;
};

/// Writes one thread's steps, and notes their names and the longest of them.
class LayerSteps {
 public:
  LayerSteps(const table::Naming& name_of, bool is_cell, std::uint32_t thread,
             zoom::StepWriter& writer)
      : name_of_(name_of), is_cell_(is_cell), thread_(thread), writer_(writer) {}

  void add(Span span, double value) {
    if (span.length() <= 0) return;
    if (!table::is_known(value) || (is_cell_ && value == 0)) return finish();
    if (is_cell_) {
      open_ = {open_ ? open_->begin : span.begin, span.end};
      return;
    }
    writer_.add(thread_, {span.begin, span.length(), key_of(value)});
  }

  void finish() {
    if (!open_) return;
    writer_.add(thread_, {open_->begin, open_->length(), 0});
    ++stretches;
    longest.push_back({*open_, thread_});
    if (longest.size() == 64 * kMostLongest) keep_longest(longest);
    open_.reset();
  }

  static void keep_longest(std::vector<FoundStretch>& list) {
    std::ranges::sort(list, {}, [](const FoundStretch& one) {
      return std::tuple(-one.span.length(), one.thread, one.span.begin);
    });
    list.resize(std::min(list.size(), kMostLongest));
  }

  std::map<zoom::Key, std::string> names;
  std::vector<FoundStretch> longest;
  std::uint64_t stretches = 0;

 private:
  /// The same in every session, because legends are kept.
  zoom::Key key_of(double value) {
    constexpr std::size_t kMostNames = 1 << 14;
    if (!name_of_) return value < 0 ? kNegativeKey : timeline::class_of(value);
    const bool is_plain = value >= 0 && value < kPlainKeys;
    const auto key = static_cast<zoom::Key>(
        is_plain ? static_cast<std::uint64_t>(value)
                 : kPlainKeys + mix(0, std::bit_cast<std::uint64_t>(value)) % kPlainKeys);
    if (names.size() < kMostNames && !names.contains(key)) names[key] = name_of_(value);
    return key;
  }

  const table::Naming& name_of_;
  bool is_cell_;
  std::uint32_t thread_;
  zoom::StepWriter& writer_;
  std::optional<Span> open_;
};

}  // namespace

Json AskedLayer::describe(zoom::Key key) const {
  if (const auto name = names.find(key); name != names.end())
    return {{"name", clipped(name->second)}};
  if (key == kNegativeKey) return {{"name", "Below 0"}};
  if (!names.empty()) return {{"name", "Other"}};
  if (key == 0) return {{"name", "0"}, {"role", "idle"}};
  return {{"name", ""}, {"values", {timeline::class_floor(key), timeline::class_floor(key + 1)}}};
}

Analyses::Analyses(const Run& run, const Window& window, const IndexCache& kept, Cache cache)
    : run_(run), window_(window), kept_(kept), cache_(std::move(cache)) {}

Json Analyses::table_json(const std::string& text, const std::string& view,
                          const std::optional<Window>& window, std::size_t plane) const try {
  const table::Analysis analysis = analysis_of(text, view);
  const table::Subject subject{run_, window.value_or(window_), window.has_value(),
                               table::scratch_folder(cache_)};
  std::vector<table::Plan> plans = analysis.plan({&subject, 1});
  const table::Plan& plan = plans.front();
  Json json = plane_json(table::make_table(plans), plane);
  json["views"] = analysis.views();
  json["view"] = analysis.view() + 1;
  json["timeline"] = {
      {"title", clipped(plan.timeline.title, 80)},
      {"unit", plan.timeline.name_of ? Json() : Json(page_unit(plan.timeline.unit))}};
  json["warnings"] =
      texts_json(std::span(plan.warnings).first(plan.warnings.size() - run_.warnings.size()));
  return json;
} catch (const table::PointedMistake& mistake) {
  return {{"mistake", mistake.what()}, {"pointer", mistake.pointer}};
} catch (const Error& error) {
  return {{"mistake", error.what()}, {"pointer", ""}};
}

std::shared_ptr<const AskedLayer> Analyses::make_layer(const std::string& id,
                                                       const zoom::OnProgress& progress) const {
  const Json parts = Json::parse(id, nullptr, false);
  if (!parts.is_array() || parts.size() != 1 || !parts[0].is_object())
    throw UsageError("there is no such colouring");
  const Json& asked = parts[0];
  table::Subject subject{run_, window_, asked.contains("span"), table::scratch_folder(cache_)};
  if (subject.insists_on_window) {
    const auto [begin, end] = asked.at("span").get<std::array<Nanos, 2>>();
    if (begin < -kMaxTime || end > kMaxTime || begin >= end) throw UsageError("the span is empty");
    subject.window = choose_window(run_, {WindowChoice::Kind::range, {begin, end}});
  }
  std::vector<table::Plan> plans =
      analysis_of(asked.value("text", ""), asked.value("view", "")).plan({&subject, 1});
  const table::Plan& plan = plans.front();
  const bool is_cell = asked.contains("cell");
  table::FunctionPtr function = plan.timeline.function;
  if (is_cell)
    function = table::cell_function(plan, table::make_table(plans),
                                    asked.at("cell").get<table::Position>());
  const Span shown = is_cell ? plan.question.window : run_.span;
  plan.evaluator->prepare(function, table::Level::thread, shown);

  const auto layer = std::make_shared<AskedLayer>();
  zoom::StepWriter writer(kept_.place(kept_.window_key(id)), run_.threads.size());
  std::vector<FoundStretch> longest;
  std::mutex mutex;
  std::size_t done = 0;
  parallel_for(run_.threads.size(), [&](std::uint32_t thread) {
    LayerSteps steps(plan.timeline.name_of, is_cell, thread, writer);
    plan.evaluator->for_each(function, thread, shown, [&](Span span, double value) {
      steps.add({std::max(span.begin, shown.begin), std::min(span.end, shown.end)}, value);
    });
    steps.finish();
    writer.end(thread);
    const std::lock_guard lock(mutex);
    layer->names.merge(steps.names);
    layer->stretches += steps.stretches;
    longest.insert(longest.end(), steps.longest.begin(), steps.longest.end());
    LayerSteps::keep_longest(longest);
    progress(static_cast<double>(++done) / static_cast<double>(run_.threads.size()));
  });
  if (is_cell) layer->names[0] = "In the chosen cell";
  for (const auto& [span, thread] : longest)
    layer->longest.push_back({{"thread", thread}, {"span", span_json(span)}});
  layer->index = std::make_unique<zoom::StepIndex>(run_, writer.finish());
  kept_.trim();
  return layer;
}

std::shared_ptr<const AskedLayer> Analyses::layer(const std::string& id) const {
  constexpr std::size_t kMostLayers = 8;
  std::shared_ptr<Making> making;
  {
    const std::lock_guard lock(mutex_);
    auto found =
        std::ranges::find_if(layers_, [&id](const auto& known) { return known.first == id; });
    if (found == layers_.end()) {
      found = layers_.emplace(
          found, id,
          std::make_shared<Making>("Indexing the analysis",
                                   std::bind_front(&Analyses::make_layer, this, id)));
    }
    layers_.splice(layers_.begin(), layers_, found);
    making = found->second;
    while (layers_.size() > kMostLayers && layers_.back().second->ends_within({}))
      layers_.pop_back();
  }
  return making->get();
}

}  // namespace parallax::server
