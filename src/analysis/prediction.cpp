#include "analysis/prediction.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "analysis/diagnose.h"
#include "analysis/diagnosis/insides.h"
#include "analysis/diagnosis/regions.h"
#include "analysis/diagnosis/suspects.h"
#include "analysis/machine/probed_network.h"
#include "store/words.h"

namespace parallax {
namespace {

using diagnosis::CellId, diagnosis::Network, diagnosis::Scenario, diagnosis::SectionId,
    diagnosis::Survey, diagnosis::Suspect, diagnosis::Transfers;

bool is_named(const SourceLocation& location, const std::string& name) {
  const std::string line = fmt::format("{}:{}", location.file, location.line);
  if (location.line != 0 && (line == name || line.ends_with("/" + name))) return true;
  return location.function == name || location.function.starts_with(name + "(");
}

/// Most time first.
std::vector<SectionId> find_sections(const Survey& survey, const std::string& name) {
  const std::vector<SectionId> order = sections_by_time(survey);
  std::vector<SectionId> named;
  for (std::size_t index = 0; index < order.size() && !name.empty(); ++index) {
    const CodeRegion region = describe_region(survey, order[index]);
    if (name == "all" || name == std::to_string(index + 1) ||
        is_named(location_of(survey.run, region), name) ||
        is_named(location_of(survey.run, region.to), name) ||
        (region.hot_spot && region.hot_spot->is_conclusive() &&
         is_named(region.hot_spot->location, name))) {
      named.push_back(order[index]);
    }
  }
  return named;
}

std::vector<SectionId> sections_named(const Survey& survey, const std::string& name) {
  if (std::vector<SectionId> named = find_sections(survey, name); !named.empty()) return named;
  const std::vector<SectionId> order = sections_by_time(survey);
  std::string known;
  for (std::size_t index = 0; index < std::min<std::size_t>(5, order.size()); ++index) {
    known += fmt::format("; {} is {}", index + 1,
                         region_text(survey.run, describe_region(survey, order[index])));
  }
  throw UsageError(
      fmt::format("no region is called '{}'. Give FILE:LINE of the MPI call that ends it, a "
                  "function, 'all', or its number{}",
                  printable(name), printable(known)));
}

std::string sections_text(const Survey& survey, const std::vector<SectionId>& sections) {
  const std::string first = region_text(survey.run, describe_region(survey, sections.front()));
  return sections.size() == 1
             ? first
             : first + ", and " + count_text(sections.size() - 1, "smaller region");
}

/// Shortens each cell by the share of its time that samples find in the function or line `name`.
/// Returns false if there is none.
bool speed_up_samples(const Survey& survey, const std::string& name, double factor,
                      Scenario& scenario) {
  if (!survey.insides || name.empty()) return false;
  const auto fits = [&](CodeId code) {
    const SourceLocation& location = survey.insides->code[code].location;
    return is_named(location, name) || location.function.ends_with("::" + name);
  };
  const std::size_t before = scenario.edits.size();
  for (CellId cell = 0; cell < survey.cells.size(); ++cell) {
    const Inside inside = (*survey.insides)[cell];
    Nanos time = 0;
    for (const auto& [spot, own] : inside.spots)
      time += fits(spot.line) || fits(spot.anchor) || fits(spot.library) ? own : 0;
    const double share = ratio(time, std::max(inside.time, inside.sampled));
    if (time != 0) scenario.edits.push_back({cell, 1 - share + share / factor});
  }
  return scenario.edits.size() != before;
}

/// What the run's own messages took, with the waiting for late ranks left out.
Network measured_network(const Survey& survey) {
  const Transfers& small =
      survey.transfers[static_cast<std::size_t>(diagnosis::Cost::small_messages)];
  const Transfers& large =
      survey.transfers[static_cast<std::size_t>(diagnosis::Cost::large_messages)];
  const double latency = (small.awaited.count != 0 ? small.awaited : small.calls).mean();
  const double moving =
      static_cast<double>(large.calls.time) - latency * static_cast<double>(large.calls.count);
  return {latency, std::max(0.0, ratio(moving, large.bytes))};
}

Network choose_network(const Survey& survey, const WhatIf& what_if, Prediction& prediction) {
  Network network = measured_network(survey);
  if (what_if.latency) network.latency = *what_if.latency * 1e9;
  if (what_if.bandwidth) network.nanos_per_byte = 1e9 / *what_if.bandwidth;
  prediction.latency = network.latency / 1e9;
  std::string bandwidth = "no limit on bandwidth";
  if (network.nanos_per_byte > 1e-9) {
    prediction.bandwidth = 1e9 / network.nanos_per_byte;
    bandwidth = fmt::format("a bandwidth of {:.4g} GB/s{}", 1 / network.nanos_per_byte,
                            what_if.bandwidth ? "" : " (as in the run)");
  }
  prediction.changes.push_back(fmt::format("a latency of {}{} and {}",
                                           duration_text(std::llround(network.latency)),
                                           what_if.latency ? "" : " (as in the run)", bandwidth));
  return network;
}

std::vector<std::uint32_t> hosts_of_ranks(const Run& run, const WhatIf& what_if) {
  std::map<std::string, std::uint32_t> numbers;
  std::vector<std::uint32_t> hosts;
  hosts.reserve(run.processes.size());
  for (const Process& process : run.processes) {
    hosts.push_back(what_if.ranks_per_host
                        ? hosts.size() / *what_if.ranks_per_host
                        : numbers.try_emplace(process.host, numbers.size()).first->second);
  }
  return hosts;
}

/// Throws if the machine file lacks what the ranks need on those hosts.
void describe_machine(const machine::Machine& machine, const std::vector<std::uint32_t>& hosts,
                      Prediction& prediction) {
  const std::size_t host_count = std::ranges::max(hosts) + 1;
  const machine::Network& link = link_for(machine, host_count == 1);
  const auto warn = [&](const std::string& text) { prediction.warnings.push_back({text, true}); };
  for (const std::string& text : machine.warnings) warn("In the probe: " + printable(text));
  if (link.exchange.empty() || link.send_overhead.empty() || link.receive_overhead.empty())
    warn("The machine file lacks some tests, so ping-pong stands in for them. Probe with all.");
  if (host_count > 1 && machine.hosts == 1)
    warn("The machine was probed on one host, so messages between hosts get the times within it.");
  if (host_count < hosts.size() && machine.hosts > 1 && !machine.within_host)
    warn("The probe had one rank on each host, so messages within a host get the times between.");
  prediction.latency = link.pingpong.latency().median;
  prediction.bandwidth = link.pingpong.bandwidth().median;
  prediction.changes.push_back(fmt::format(
      "the network of {}, on {}: a latency of {} and a bandwidth of {:.3g} GB/s",
      machine.host.empty() ? "the machine file" : machine.host, count_text(host_count, "host"),
      duration_text(std::llround(*prediction.latency * 1e9)), *prediction.bandwidth / 1e9));
}

}  // namespace

Prediction predict(const Run& run, const Window& window, const WhatIf& what_if) {
  if (const std::string obstacle = diagnosis_obstacle(run, window.span); !obstacle.empty()) {
    throw Error(fmt::format("{} cannot be replayed: {}", run.path.string(), obstacle));
  }
  const bool keeps_network = !what_if.latency && !what_if.bandwidth && !what_if.machine;
  const Survey survey = diagnosis::survey_run(run, window.span, {.keeps_tape = keeps_network});
  Prediction prediction{window.span.length()};
  prediction.warnings = run.warnings;
  if (find_core_sharing(run).shared()) {
    prediction.warnings.push_back(
        {"Ranks shared cores in this run. The prediction holds only for cores as crowded.", true});
  }
  Scenario scenario;
  if (what_if.latency || what_if.bandwidth)
    scenario.network = choose_network(survey, what_if, prediction);
  if (what_if.machine) describe_machine(*what_if.machine, hosts_of_ranks(run, what_if), prediction);
  // The two ways to even work out; the report too goes by the better one.
  Scenario balanced, relieved;
  std::vector<Nanos> excess = excess_by_rank(survey);
  const std::vector<Suspect> suspects =
      what_if.balanced.empty() ? std::vector<Suspect>() : find_suspects(survey);
  const auto is_relievable = [&](const Suspect& suspect) {
    return std::ranges::any_of(suspects, [&](const Suspect& other) {
      return !other.chained && other.sections.front() == suspect.sections.front();
    });
  };
  std::vector<bool> taken(survey.sections.size());
  for (const std::string& name : what_if.balanced) {
    const std::vector<SectionId> sections = sections_named(survey, name);
    for (const SectionId section : sections) {
      if (taken[section]) continue;
      const Suspect suspect = gather_suspect(survey, section, taken);
      for (const SectionId member : suspect.sections) taken[member] = true;
      balance(survey, suspect, true, balanced);
      if (is_relievable(suspect)) relieve(survey, suspect, excess, relieved);
    }
    prediction.changes.push_back("equal work on all ranks in " + sections_text(survey, sections));
  }
  for (const auto& [name, factor] : what_if.faster) {
    if (find_sections(survey, name).empty() && speed_up_samples(survey, name, factor, scenario)) {
      prediction.changes.push_back(fmt::format(
          "{:g} times the speed in {}, whose own time is taken from samples", factor, name));
      continue;
    }
    const std::vector<SectionId> sections = sections_named(survey, name);
    for (const SectionId section : sections) {
      for (const CellId cell : survey.sections[section].cells)
        scenario.edits.push_back({cell, 1 / factor});
    }
    prediction.changes.push_back(
        fmt::format("{:g} times the speed in {}", factor, sections_text(survey, sections)));
  }
  const auto elapsed_with = [&](const Scenario& evening) {
    Scenario whole = scenario;
    whole.edits.insert(whole.edits.begin(), evening.edits.begin(), evening.edits.end());
    std::optional<machine::ProbedNetwork> probed;
    if (what_if.machine)
      whole.probed = &probed.emplace(run, *what_if.machine, hosts_of_ranks(run, what_if));
    return replay(survey, {&whole, 1}).front();
  };
  prediction.elapsed = elapsed_with(balanced);
  if (!relieved.edits.empty())
    prediction.elapsed = std::min(prediction.elapsed, elapsed_with(relieved));
  return prediction;
}

}  // namespace parallax
