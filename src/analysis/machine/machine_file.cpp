#include "analysis/machine/machine_file.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "store/words.h"

namespace parallax::machine {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kFormatName = "parallax-machine";
constexpr std::uint64_t kVersion = 1;
constexpr std::size_t kLargestFile = 4 << 20;
constexpr int kDeepestNesting = 16;

Json json_of(const Figure& figure) {
  return {{"median", figure.median},
          {"low", figure.low},
          {"high", figure.high},
          {"tail", figure.tail},
          {"samples", figure.samples}};
}

Json json_of(const std::optional<Figure>& figure) {
  return figure ? json_of(*figure) : Json();
}

Json json_of(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

/// For an amount that is 0 only if it is unknown.
template <class Number>
Json nonzero(Number amount) {
  return amount == 0 ? Json() : Json(amount);
}

Json json_of(const Pace& pace) {
  return {{"alone", json_of(pace.alone)}, {"all", json_of(pace.all)}};
}

Json json_of(const Curve& curve) {
  if (curve.empty()) return {};
  Json sizes = Json::array();
  for (const Curve::Point& point : curve.points)
    sizes.push_back({{"bytes", point.bytes}, {"time_s", json_of(point.time)}});
  return {{"latency_s", json_of(curve.latency())},
          {"bandwidth", curve.points.size() > 1 ? json_of(curve.bandwidth()) : Json()},
          {"sizes", sizes}};
}

Json json_of(const Network& network) {
  Json json{{"ranks", network.ranks}};
  for (const NamedCurve& named : kCurves) json[named.key] = json_of(network.*named.curve);
  if (!network.message_rate.empty())
    json["message_rate"]["per_s"] = json_of(rate_of(1, network.message_rate.latency()));
  json["eager_limit"] = network.eager_limit ? Json(*network.eager_limit) : Json();
  return json;
}

/// A value in the file, and the way to it for messages. A missing value is null.
class Field {
 public:
  Field(const Json& json, std::string path) : json_(json), path_(std::move(path)) {}

  explicit operator bool() const { return !json_.is_null(); }
  Field operator[](const char* key) const {
    static const Json missing;
    expect(json_.is_null() || json_.is_object(), "an object");
    const auto found = json_.find(key);
    return {found == json_.end() ? missing : *found, path_.empty() ? key : path_ + "." + key};
  }
  std::vector<Field> items() const {
    expect(json_.is_null() || json_.is_array(), "a list");
    std::vector<Field> items;
    for (const Json& item : json_)
      items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()));
    return items;
  }
  std::string text() const {
    expect(json_.is_null() || json_.is_string(), "text");
    return *this ? json_.get<std::string>() : "";
  }
  double number(double least, double most) const {
    expect(json_.is_number() && json_.get<double>() >= least && json_.get<double>() <= most,
           fmt::format("a number from {:g} to {:g}", least, most));
    return json_.get<double>();
  }
  double amount() const { return *this ? number(0, 1e15) : 0; }
  std::uint64_t bytes() const { return static_cast<std::uint64_t>(amount()); }
  Rank count(Rank least) const { return *this ? static_cast<Rank>(number(least, 1e9)) : least; }
  void expect(bool holds, const std::string& what) const {
    if (!holds) throw Error(fmt::format("{} must be {}", path_, what));
  }

 private:
  const Json& json_;
  std::string path_;
};

Figure read_figure(const Field& field) {
  const auto value = [&](const char* key) {
    return field[field[key] ? key : "median"].number(1e-15, 1e18);
  };
  return {value("median"), value("low"), value("high"), value("tail"),
          static_cast<std::uint32_t>(field["samples"].count(0))};
}

Pace read_pace(const Field& field) {
  Pace pace;
  if (field["alone"]) pace.alone = read_figure(field["alone"]);
  if (field["all"]) pace.all = read_figure(field["all"]);
  return pace;
}

Curve read_curve(const Field& field) {
  Curve curve;
  for (const Field& size : field["sizes"].items()) {
    const std::uint64_t bytes = size["bytes"].bytes();
    size["bytes"].expect(bytes > (curve.empty() ? 0 : curve.points.back().bytes),
                         curve.empty() ? "above 0" : "above the size before it");
    curve.points.push_back({bytes, read_figure(size["time_s"])});
  }
  field["sizes"].expect(!field || !curve.empty(), "a list of at least one size");
  return curve;
}

Network read_network(const Field& field) {
  Network network{field["ranks"].count(1)};
  for (const NamedCurve& named : kCurves) network.*named.curve = read_curve(field[named.key]);
  if (field["eager_limit"]) network.eager_limit = field["eager_limit"].bytes();
  return network;
}

Json parse_json(std::string_view text) try {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestNesting) throw Error("it is nested too deeply");
    return true;
  });
} catch (const Json::exception& error) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw Error("it is in UTF-16. Save it as UTF-8");
  const std::string_view why = error.what();
  throw Error("it is not JSON: " + printable(why.substr(why.find(' ') + 1, 160)));
}

}  // namespace

std::string machine_json(const Machine& machine) {
  Json json{{"format", kFormatName},
            {"version", kVersion},
            {"host", json_of(machine.host)},
            {"processor", json_of(machine.processor)},
            {"mpi", json_of(machine.mpi)},
            {"date", json_of(machine.date)},
            {"hosts", machine.hosts},
            {"timer",
             {{"resolution_s", nonzero(machine.timer_resolution)},
              {"cost_s", nonzero(machine.timer_cost)}}},
            {"warnings", machine.warnings}};
  json.update(json_of(machine.network));
  json["ranks"] = machine.ranks;
  json["within_host"] = machine.within_host ? json_of(*machine.within_host) : Json();
  json["between_hosts"] = machine.between_hosts ? json_of(*machine.between_hosts) : Json();
  json["flops"] = {{"fma", json_of(machine.fma)},
                   {"instructions", json_of(machine.instructions)},
                   {"dgemm", json_of(machine.dgemm)},
                   {"blas", json_of(machine.blas)}};
  Json& memory = json["memory"];
  for (const MemoryLevel& level : machine.memory) {
    memory.push_back({{"name", level.name},
                      {"bytes", nonzero(level.bytes)},
                      {"working_set", nonzero(level.working_set)},
                      {"bandwidth", json_of(level.bandwidth)},
                      {"latency_s", json_of(level.latency)}});
  }
  Json& noise = json["noise"];
  if (machine.noise) {
    noise = {{"quantum_s", json_of(machine.noise->quantum)},
             {"share", machine.noise->share},
             {"share_in_step", machine.noise->share_in_step},
             {"longest_s", machine.noise->longest}};
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Machine parse_machine(std::string_view text) {
  const Json json = parse_json(text);
  const Field file(json, "");
  if (!json.is_object() || json.value("format", Json()) != kFormatName)
    throw Error("it is not a machine file. `mpirun -n 2 parallax probe` writes one");
  if (const double version = file["version"].number(1, 1e9); version > kVersion) {
    throw Error(
        fmt::format("it has version {:g}, and this Parallax reads up to {}", version, kVersion));
  }
  Machine machine{file["host"].text(),
                  file["processor"].text(),
                  file["mpi"].text(),
                  file["date"].text(),
                  file["ranks"].count(1),
                  static_cast<std::uint32_t>(file["hosts"].count(1)),
                  file["timer"]["resolution_s"].amount(),
                  file["timer"]["cost_s"].amount()};
  for (const Field& warning : file["warnings"].items()) machine.warnings.push_back(warning.text());
  machine.network = read_network(file);
  if (!file["ranks"] && !machine.network.pingpong.empty())
    machine.network.ranks = machine.ranks = 2;
  if (file["within_host"]) machine.within_host = read_network(file["within_host"]);
  if (file["between_hosts"]) machine.between_hosts = read_network(file["between_hosts"]);
  machine.fma = read_pace(file["flops"]["fma"]);
  machine.dgemm = read_pace(file["flops"]["dgemm"]);
  machine.instructions = file["flops"]["instructions"].text();
  machine.blas = file["flops"]["blas"].text();
  for (const Field& level : file["memory"].items()) {
    machine.memory.push_back({level["name"].text(), level["bytes"].bytes(),
                              level["working_set"].bytes(), read_pace(level["bandwidth"]),
                              read_pace(level["latency_s"])});
  }
  if (const Field noise = file["noise"]) {
    machine.noise = {read_figure(noise["quantum_s"]), noise["share"].number(0, 1),
                     noise["share_in_step"].number(0, 1), noise["longest_s"].amount()};
  }
  return machine;
}

Machine read_machine(const Path& path) {
  std::string text;
  File::open(path).read(0, kLargestFile + 1, text);
  try {
    if (text.size() > kLargestFile) throw Error("it is larger than " + bytes_text(kLargestFile));
    return parse_machine(text);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot use {}: {}", path.string(), error.what()));
  }
}

bool is_machine_file(const Path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored) || file_size(path, ignored) > kLargestFile) return false;
  std::string text;
  File::open(path).read(0, kLargestFile, text);
  return text.find(fmt::format("\"{}\"", kFormatName)) != std::string::npos;
}

}  // namespace parallax::machine
