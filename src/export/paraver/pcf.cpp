#include "export/paraver/pcf.h"

#include <fmt/core.h>

#include "export/output.h"
#include "foreign/extrae.h"
#include "foreign/meanings.h"
#include "store/words.h"

namespace parallax::exporting::paraver {
namespace {

using format::Meaning;
using namespace extrae;

/// Paraver's users know the first states by these colours.
constexpr std::array<const char*, 17> kStateColours = {
    "117,195,255", "0,0,255",    "255,255,255", "255,0,0",   "255,0,174", "179,0,0",
    "0,255,0",     "255,255,0",  "235,0,0",     "0,162,0",   "255,0,255", "100,100,177",
    "172,174,41",  "255,144,26", "2,255,177",   "192,224,0", "66,66,66"};

void write_labels(const std::map<std::uint64_t, std::string>& labels, std::string& out) {
  for (const auto& [value, text] : labels) out += fmt::format("{} {}\n", value, printable(text));
}

void write_type(std::uint64_t id, const Pcf::Type& type, std::string& out) {
  out += fmt::format("EVENT_TYPE\n{} {} {}\n", type.is_counter ? 7 : 0, id, printable(type.name));
  if (!type.labels.empty()) out += "VALUES\n";
  write_labels(type.labels, out);
  out += "\n\n";
}

/// Readers know a counter by its name.
std::string counter_name(const EventType& type) {
  if (type.name.find("PAPI_") != std::string::npos) return type.name;
  if (type.meaning >= Meaning::cpu_time) {
    const std::string mark =
        fmt::format("[{}]", foreign::kMeaningDescriptions[static_cast<std::size_t>(type.meaning)]);
    return type.name.ends_with(mark) ? type.name : type.name + " " + mark;
  }
  const char* usual = type.meaning == Meaning::instructions        ? "PAPI_TOT_INS"
                      : type.meaning == Meaning::cycles            ? "PAPI_TOT_CYC"
                      : type.meaning == Meaning::l2_misses         ? "PAPI_L2_DCM"
                      : type.meaning == Meaning::last_level_misses ? "PAPI_L3_TCM"
                                                                   : nullptr;
  return usual == nullptr ? type.name : fmt::format("{} [{}]", usual, type.name);
}

}  // namespace

Pcf::Pcf() {
  for (std::int64_t state = 0; state < kStateCount; ++state) states_[state] = state_name(state);
  define(kThreadBegins, fmt::format("{} thread begins", kOwnPrefix));
}

Pcf::Type& Pcf::define(std::uint64_t id, std::string_view name) {
  Type& type = types_[id];
  if (type.name.empty()) type.name = name;
  return type;
}

void Pcf::adopt(std::uint64_t id, const EventType& type) {
  if (type.meaning == Meaning::state) {
    for (const auto& [value, text] : type.labels) states_[value] = text;
    return;
  }
  const std::string name = counter_name(type);
  Type& own = define(id, name.empty() ? fmt::format("Type {}", id) : name);
  own.is_counter = type.meaning >= Meaning::counter;
  for (const auto& [value, text] : type.labels) own.labels.try_emplace(value, text);
}

std::string Pcf::signature() {
  return fmt::format("EVENT_TYPE\n0 {} {}", std::uint64_t{kThreadBegins}, kOwnPrefix);
}

void Pcf::write(const Path& path) const {
  Output output(path);
  std::string& out = output.buffer();
  write_type(kThreadBegins, types_.at(kThreadBegins), out);
  out +=
      "DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\n\n"
      "DEFAULT_SEMANTIC\n\nTHREAD_FUNC State As Is\n\n\nSTATES\n";
  write_labels(states_, out);
  out += "\n\nSTATES_COLOR\n";
  for (std::size_t state = 0; state < kStateColours.size(); ++state) {
    out += fmt::format("{} {{{}}}\n", state, kStateColours[state]);
  }
  out += "\n\n";
  for (const auto& [id, type] : types_) {
    if (id != kThreadBegins) write_type(id, type, out);
    output.spill();
  }
  output.finish();
}

}  // namespace parallax::exporting::paraver
