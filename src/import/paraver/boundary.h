// An event that begins or ends something, together with the events that describe it.
#pragma once

#include "foreign/extrae.h"
#include "import/paraver/vocabulary.h"

namespace parallax::import::paraver {

struct Boundary {
  EventTable::Type type;  ///< Role::none until the event itself has come
  std::uint64_t value = 0;
  std::uint64_t line = 0;
  std::array<Place, kCallerLevels> places{};
  std::size_t levels = 0;
  // Only a trace that Parallax exported has these.
  extrae::Shape shape = extrae::Shape::usual;
  std::uint64_t polls = 0;
  Nanos poll_span = 0;
  std::vector<Part> parts;

  std::span<const Place> callers() const { return {places.data(), levels}; }

  void describe(const EventTable::Type& detail, std::uint64_t amount) {
    if (detail.role == Role::own_detail) return describe_own(detail.id, amount);
    if (detail.role == Role::region_line) {
      line = amount;
      return;
    }
    for (; levels <= detail.index; ++levels) places[levels] = {};
    Place& place = places[detail.index];
    (detail.role == Role::caller ? place.function : place.line) = amount;
  }

  void clear() {
    type.role = Role::none;
    line = levels = polls = 0;
    shape = extrae::Shape::usual;
    parts.clear();
  }

 private:
  void describe_own(std::uint64_t id, std::uint64_t amount);
};

}  // namespace parallax::import::paraver
