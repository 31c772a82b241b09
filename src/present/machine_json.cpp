#include "present/machine_json.h"

#include "analysis/machine/advice.h"
#include "analysis/machine/message_fit.h"
#include "present/json.h"
#include "present/machine_tables.h"

namespace parallax::machine {
namespace {

Json plotted_point(std::uint64_t bytes, const Figure& figure) {
  return {bytes, figure.median, figure.low, figure.high};
}

/// Gathers the lines of all machines into the plots of the same title.
class MachinePlots {
 public:
  void add(const NamedMachine& named, bool is_second, bool compares) {
    label_ = compares ? " (" + named.label + ")" : "";
    dashed_ = is_second;
    for (const Scope& scope : scopes_of(named.machine)) add_network(scope);
    for (const bool busy : {false, true}) {
      Json bandwidths, latencies;
      for (const MemoryLevel& level : named.machine.memory) {
        if (const auto& figure = busy ? level.bandwidth.all : level.bandwidth.alone)
          bandwidths.push_back(plotted_point(level.working_set, *figure));
        if (const auto& figure = busy ? level.latency.all : level.latency.alone)
          latencies.push_back(plotted_point(level.working_set, *figure));
      }
      const char* name = busy ? "all busy" : "alone";
      add_line("Caches and memory: bandwidth", "working set", "rate", name, busy, bandwidths);
      add_line("Caches and memory: latency", "working set", "time", name, busy, latencies);
    }
  }

  Json all() const {
    Json list = Json::array();
    for (const Json& plot : plots_) list.push_back(plot);
    return list;
  }

 private:
  void add_network(const Scope& scope) {
    int colour = 0;
    for (const NamedCurve& named : kCurves) {
      const Curve& curve = scope.network->*named.curve;
      Json times, rates;
      for (const auto& [bytes, time] : curve.points) {
        times.push_back(plotted_point(bytes, time));
        rates.push_back(plotted_point(bytes, rate_of(static_cast<double>(bytes), time)));
      }
      const auto add_to = [&](const std::string& ranks, const std::string& name, int index) {
        const std::string title = ranks + " " + scope.name;
        add_line(title + ": time", "message size", "time", name, index, times);
        if (moves_data(named))
          add_line(title + ": bandwidth", "message size", "rate", name, index, rates);
      };
      if (named.curve == &Network::all_pairs) colour = 1;
      if (curve.points.size() > 1 && (scope.has_own_pair || !named.of_two_ranks))
        add_to(named.of_two_ranks ? "Two ranks" : "All ranks", named.title, colour);
      if (named.curve == &Network::pingpong && scope.network->all_pairs.points.size() > 1)
        add_to("All ranks", "ping-pong, two ranks alone", 0);
      ++colour;
    }
  }

  void add_line(const std::string& title, const char* across, const char* unit,
                const std::string& name, int colour, const Json& points) {
    if (points.empty()) return;
    Json& plot = plots_[title];
    plot["title"] = title;
    plot["across"] = across;
    plot["unit"] = unit;
    plot["lines"].push_back(
        {{"name", name + label_}, {"colour", colour}, {"dashed", dashed_}, {"points", points}});
  }

  Json plots_ = Json::object();
  std::string label_;
  bool dashed_ = false;
};

}  // namespace

std::string machines_json(const NamedMachine& first, const NamedMachine& second,
                          const MachineComparison& comparison) {
  constexpr std::array kUnits{"s", "bytes/s", "flop/s", "1/s"};
  constexpr std::array kVerdicts{"same", "better", "worse"};
  const auto interval = [](const Figure& figure) {
    return Json{{"median", figure.median}, {"low", figure.low}, {"high", figure.high}};
  };
  Json figures = Json::array();
  for (const Difference& figure : comparison.figures) {
    figures.push_back({{"group", figure.group},
                       {"name", figure.name},
                       {"unit", kUnits[static_cast<std::size_t>(figure.unit)]},
                       {"first", interval(figure.first)},
                       {"second", interval(figure.second)},
                       {"speedup", figure.speedup()},
                       {"verdict", kVerdicts[static_cast<std::size_t>(figure.verdict)]}});
  }
  return json_text({{"files", Json::array({first.label, second.label})},
                    {"verdict", comparison_verdict(comparison)},
                    {"notes", comparison.notes},
                    {"figures", figures}});
}

std::string with_message_fit(const std::string& report, const MessageFit& fit) {
  const auto time = [](std::optional<Nanos> nanos) {
    return nanos ? Json(seconds(*nanos)) : Json();
  };
  Json sizes = Json::array();
  for (const SizeClass& each : fit.sizes) {
    sizes.push_back({{"least", each.least},
                     {"most", each.most},
                     {"count", each.sent.count},
                     {"bytes", each.sent.bytes},
                     {"time_each_s", each.time_each},
                     {"bandwidth", each.bandwidth},
                     {"share_of_best", each.share_of_best}});
  }
  Json json = Json::parse(report);
  json["machine"] = {{"verdict", fit.verdict},
                     {"latency_s", fit.latency},
                     {"bandwidth", fit.best_bandwidth},
                     {"half_bandwidth_size", fit.half_size},
                     {"latency_share", or_null(fit.latency_share)},
                     {"transfers_in_run_s", time(fit.transfers_in_run)},
                     {"transfers_on_machine_s", time(fit.transfers_on_machine)},
                     {"elapsed_on_machine_s", time(fit.elapsed_on_machine)},
                     {"sizes", sizes},
                     {"warnings", texts_json(fit.warnings)}};
  return json_text(json);
}

std::string machine_page_data(std::span<const NamedMachine> machines) {
  const Machine& first = machines.front().machine;
  const bool compares = machines.size() > 1;
  Json page{{"subjects", Json::array()}, {"tables", Json::array()}};
  MachinePlots plots;
  for (const NamedMachine& named : machines) {
    page["subjects"].push_back((compares ? named.label + ", " : "") + machine_title(named.machine));
    plots.add(named, &named != machines.data(), compares);
  }
  page["plots"] = plots.all();
  const MachineComparison comparison = compare_machines(first, machines.back().machine);
  page["conclusions"] = compares ? std::vector{comparison_verdict(comparison)} : conclusions(first);
  page["warnings"] = compares ? comparison.notes : first.warnings;
  for (const auto& [rows, note] : compares ? comparison_tables(comparison) : machine_tables(first))
    page["tables"].push_back({{"rows", rows}, {"note", note}});
  return packed({{"machine", page}, {"runs", Json::array()}});
}

}  // namespace parallax::machine
