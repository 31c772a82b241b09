#include <fmt/core.h>

#include <utility>

#include "present/json.h"
#include "present/table_output.h"

namespace parallax {
namespace {

using namespace table;

Json finite_json(std::optional<double> value) {
  return value && std::isfinite(*value) ? Json(*value) : Json();
}

/// As deep as the table has axes: by plane, by row, by column.
template <class ValueAt>
Json grid_json(const Table& table, ValueAt value_at) {
  const auto along = [&table](AxisIndex axis, auto each) {
    if (table.axes[axis].name.empty()) return each(0);
    Json list = Json::array();
    for (std::uint32_t index = 0; index < table.axes[axis].headings.size(); ++index)
      list.push_back(each(index));
    return list;
  };
  return along(kPlanes, [&](std::uint32_t plane) {
    return along(kRows, [&](std::uint32_t row) {
      return along(kColumns, [&](std::uint32_t column) {
        return finite_json(value_at({row, column, plane}));
      });
    });
  });
}

Json window_json(Span window) {
  return {{"begin_s", seconds(window.begin)}, {"end_s", seconds(window.end)}};
}

Json axis_json(const Axis& axis) {
  if (axis.name.empty()) return nullptr;
  Json json = {
      {"name", axis.name}, {"unit", or_null(unit_name(axis.unit))}, {"labels", Json::array()}};
  for (const Heading& heading : axis.headings) {
    json["labels"].push_back(heading.name);
    if (axis.bins)
      json["bins"].push_back({axis.bins->begin_of(heading.key), axis.bins->end_of(heading.key)});
  }
  return json;
}

}  // namespace

std::string table_json(const Table& table) {
  constexpr double kMostValues = 5e6;
  auto values = static_cast<double>(table.sheets.size());
  for (const Axis& axis : table.axes) values *= static_cast<double>(axis.headings.size());
  if (values > kMostValues) throw UsageError("the table is too large for JSON. Use --format csv");
  Json json = {{"title", table.title},
               {"unit", or_null(unit_name(table.unit))},
               {"rows", axis_json(table.axes[kRows])},
               {"columns", axis_json(table.axes[kColumns])},
               {"planes", axis_json(table.axes[kPlanes])},
               {"runs", Json::array()}};
  for (const Sheet& sheet : table.sheets) {
    Json run = {{"run", sheet.run},
                {"window", window_json(sheet.window)},
                {"values", grid_json(table, [&](Position at) { return sheet.at(at); })}};
    if (&sheet != &table.sheets.front()) {
      run["differences"] =
          grid_json(table, [&](Position at) { return difference(table, sheet, at); });
    }
    run["missing_events"] = sheet.missing_events;
    run["warnings"] = texts_json(sheet.warnings);
    json["runs"].push_back(std::move(run));
  }
  return json_text(json);
}

void print_timeline_json(const Plan& plan, const PrintPiece& print) {
  constexpr std::size_t kPieceSize = 1 << 16;
  const Timeline& timeline = plan.timeline;
  std::string out = packed({{"title", timeline.title},
                            {"unit", or_null(unit_name(timeline.unit))},
                            {"run", plan.evaluator->run().path.string()},
                            {"window", window_json(plan.question.window)},
                            {"missing_events", plan.missing_events},
                            {"warnings", texts_json(plan.warnings)}});
  out.back() = ',';
  out += R"("timelines":[)";
  bool is_first = true;
  for_each_step(plan, [&](std::uint32_t object) -> StepVisitor {
    out += fmt::format("{}\n{{\"name\":{},\"steps\":[", object == 0 ? "" : "]},",
                       packed(timeline.name_of_object(object)));
    is_first = true;
    return [&](Span span, double value) {
      if (!std::isfinite(value)) return;
      out += fmt::format("{}\n[{},{},{}", std::exchange(is_first, false) ? "" : ",",
                         seconds(span.begin), seconds(span.end), value);
      out += timeline.name_of ? "," + packed(timeline.name_of(value)) + "]" : "]";
      if (out.size() > kPieceSize) print(std::exchange(out, {}));
    };
  });
  print(out + "]}]}\n");
}

}  // namespace parallax
