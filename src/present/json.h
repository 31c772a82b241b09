// Shared by the JSON renderers. Times are seconds; what was not measured is null.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "store/run.h"

namespace parallax {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

/// Adds the keys function, file and line.
inline void add_location(Json& object, const SourceLocation& location) {
  object["function"] = or_null(location.function);
  object["file"] = or_null(location.file);
  object["line"] = location.line == 0 ? Json() : Json(location.line);
}

inline Json texts_json(std::span<const Warning> warnings) {
  Json list = Json::array();
  for (const Warning& warning : warnings) list.push_back(warning.text);
  return list;
}

template <class Item>
std::span<const Item> at_most(const std::vector<Item>& items, std::size_t count) {
  return std::span(items).first(std::min(count, items.size()));
}

/// On one line.
inline std::string packed(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace parallax
