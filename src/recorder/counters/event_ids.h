// The event types of a recording. Their ids are the same in every process, without any exchange.
#pragma once

#include "format/records.h"

namespace parallax::recorder {

/// Above the types that Extrae uses, and within the 31 bits that Paraver has.
constexpr std::uint64_t event_id(format::Meaning meaning) {
  return 100'000'000 + static_cast<std::uint64_t>(meaning);
}

inline format::EventType event_type(std::string_view name, format::Meaning meaning) {
  const bool is_one_of_many =
      meaning == format::Meaning::counter || meaning == format::Meaning::real;
  const std::uint64_t hash = mix(checksum(name), static_cast<std::uint64_t>(meaning));
  return {is_one_of_many ? 100'001'000 + hash % 2'000'000'000 : event_id(meaning),
          std::string(name), meaning};
}

}  // namespace parallax::recorder
