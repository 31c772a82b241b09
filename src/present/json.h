// Shared by the JSON renderers. Times are seconds; what was not measured is null.
#pragma once

#include <nlohmann/json.hpp>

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

inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace parallax
