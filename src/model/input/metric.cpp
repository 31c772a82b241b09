#include "model/input/metric.h"

#include "import/text_lines.h"
#include "model/input/cells.h"
#include "model/study.h"

namespace parallax::model {

std::optional<double> unit_of_heading(std::string heading) {
  for (char& letter : heading) {
    if (std::string_view("_-()[]/,.:").find(letter) != std::string_view::npos) letter = ' ';
  }
  std::optional<double> unit;
  bool names_time = false;
  for (const std::string& word : import::words_of(heading)) {
    constexpr std::array kTimes{"time", "t", "elapsed", "runtime", "walltime", "duration", "wall"};
    constexpr std::array kFillers{"in", "run", "total", "clock", "execution", "mean", "median"};
    if (seconds_in(word)) {
      unit = seconds_in(word);
    } else if (std::ranges::count(kTimes, plain_name(word)) != 0) {
      names_time = true;
    } else if (std::ranges::count(kFillers, plain_name(word)) == 0) {
      return std::nullopt;
    }
  }
  // Alone, "min" and "h" more likely mean the least time and a mesh width.
  if (!names_time && (plain_name(heading) == "min" || plain_name(heading) == "h")) return {};
  return names_time ? unit.value_or(1) : unit;
}

bool is_time_metric(const std::string& name) {
  const std::string plain = plain_name(name);
  return plain.find("time") != std::string::npos || seconds_in(plain);
}

bool is_counted_metric(const std::string& name) {
  constexpr std::array kCounts{"visit",  "byte",  "flop", "count",  "call", "mem",
                               "energy", "instr", "papi", "messag", "cycle"};
  return !is_time_metric(name) && std::ranges::any_of(kCounts, [&](const char* word) {
    return plain_name(name).find(word) != std::string::npos;
  });
}

}  // namespace parallax::model
