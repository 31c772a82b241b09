#include "analysis/user_events.h"

#include <cmath>
#include <map>

#include "store/chunk_reader.h"

namespace parallax {

std::vector<UserEvent> sum_user_events(const Run& run) {
  std::map<std::string, std::pair<UserEvent, double>> sums;
  const auto add = [&](const EventSummary& own) {
    auto& [event, squares] = sums[own.name];
    event.least = event.count == 0 ? own.least : std::min(event.least, own.least);
    event.most = event.count == 0 ? own.most : std::max(event.most, own.most);
    event.count += own.count;
    event.sum += own.mean * static_cast<double>(own.count);
    squares += own.sum_of_squares;
  };
  std::map<std::uint64_t, std::string> named_values;
  for (const EventType& type : run.event_types) {
    if (type.meaning == format::Meaning::real) named_values[type.id] = type.name;
  }
  ChunkReader reader(run);
  std::vector<ValueRow> rows;
  for (const Thread& thread : run.threads) {
    for (const ChunkRef& ref : thread.profiles) {
      ProfileChunk chunk;
      reader.read(thread, ref, chunk);
      std::ranges::for_each(chunk.events, add);
    }
    if (named_values.empty()) continue;
    for (const ChunkRef& ref : thread.values) {
      reader.read(thread, ref, rows);
      for (const ValueRow& row : rows) {
        const auto name = named_values.find(row.type);
        const auto value = std::bit_cast<double>(row.value);
        if (name != named_values.end()) add({name->second, 1, value, value, value, value * value});
      }
    }
  }
  std::vector<UserEvent> events;
  for (auto& [name, sum] : sums) {
    auto& [event, squares] = sum;
    if (event.count == 0) continue;
    const auto count = static_cast<double>(event.count);
    event.name = name;
    event.mean = event.sum / count;
    const double variance =
        event.least == event.most ? 0 : squares / count - event.mean * event.mean;
    event.deviation = std::sqrt(std::max(0.0, variance));
    events.push_back(event);
  }
  return events;
}

}  // namespace parallax
