#include "analysis/diagnosis/results.h"

#include "store/symbolizer.h"

namespace parallax {
namespace {

bool is_construct(const Run& run, const Place& place) {
  return place.call && run.regions[*place.call].construct != Construct::none;
}

/// What the place is, without where it is.
std::string noun_of(const Run& run, const Place& place) {
  const Region& region = run.regions[*place.call];
  const auto has = [&](const char* word) { return region.name.find(word) != std::string::npos; };
  if (region.construct == Construct::acquire) {
    return has("critical")  ? "the critical section"
           : has("ordered") ? "the ordered section"
           : has("atomic")  ? "the atomic update"
                            : "the lock";
  }
  if (region.construct != Construct::parallel && region.construct != Construct::body)
    return region.name;
  const std::size_t address = region.name.find("@0x");
  return "the parallel region" +
         (address == std::string::npos ? "" : " " + region.name.substr(address + 1));
}

std::string where(const Run& run, const Place& place, bool with_function) {
  if (place.site == kUnknownSite && place.caller)
    return " in " + short_name(run.regions[*place.caller].name);
  Site site = run.sites[place.site];
  static_cast<SourceLocation&>(site) = location_of(run, place);
  if (place.site == kUnknownSite && site.line == 0) return "";
  site.function = with_function || site.line == 0 ? short_name(site.function) : "";
  if (site.line == 0 && !site.function.empty()) return " in " + site.function;
  return (site.function.empty() ? " at " : " in ") + site_text(site);
}

SourceLocation location_of(const Region& function) {
  return {function.name, function.file, function.line};
}

}  // namespace

std::string short_name(const std::string& function) {
  if (function.find("_MOD_") != std::string::npos || function.find("._omp_fn") != std::string::npos)
    return store::readable_name(function);
  const std::size_t bracket = function.find('(', 1);
  if (bracket == std::string::npos || function.find("operator") != std::string::npos)
    return function;
  const std::string name = function.substr(0, bracket);
  return name.find_first_of("<@") == std::string::npos && !name.ends_with(' ')
             ? name.substr(name.rfind(' ') + 1)
             : name;
}

const char* name_of(Cause cause) {
  constexpr std::array kNames{"load_imbalance",
                              "serialisation",
                              "serial_section",
                              "latency",
                              "bandwidth",
                              "late_receiver",
                              "io",
                              "memory",
                              "oversubscription",
                              "noise",
                              "deadlock",
                              "openmp_imbalance",
                              "openmp_overhead",
                              "lock_contention"};
  return kNames[static_cast<std::size_t>(cause)];
}

const char* name_of(WaitKind kind) {
  constexpr std::array kNames{"late_sender",     "wrong_order",    "late_receiver", "wait_at_nxn",
                              "wait_at_barrier", "late_broadcast", "early_reduce",  "early_scan"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::string place_text(const Run& run, const Place& place) {
  return place.call ? noun_of(run, place) + where(run, place, true) : "the end";
}

std::string function_text(const Run& run, const CodeRegion& region) {
  if (!region.function) return "";
  const Region& function = run.regions[*region.function];
  if (function.construct == Construct::body || function.construct == Construct::task) return "";
  if (function.name == location_of(run, region.to).function) return "";
  const bool names_line = function.name.find('@') != std::string::npos;
  return site_text({{short_name(function.name), function.file, names_line ? 0 : function.line}});
}

std::string region_text(const Run& run, const CodeRegion& region) {
  const std::string function = function_text(run, region);
  if (!function.empty()) return function + " (before " + place_text(run, region.to) + ")";
  if (region.from == region.to && region.to.call)
    return (is_construct(run, region.to) ? "the code between passes of "
                                         : "the code between calls of ") +
           place_text(run, region.to);
  const SourceLocation from = location_of(run, region.from);
  const SourceLocation to = location_of(run, region.to);
  const bool same = from.function == to.function;
  const auto end = [&](const Place& place, bool with_function, const char* otherwise) {
    return place.call ? noun_of(run, place) + where(run, place, with_function) : otherwise;
  };
  if (same && !to.function.empty() && to.line != 0) {
    return "the code in " + short_name(to.function) + " between " +
           end(region.from, false, "the start") + " and " + end(region.to, false, "the end");
  }
  return "the code between " + end(region.from, from.line == 0, "the start") + " and " +
         end(region.to, to.line == 0, "the end");
}

std::string region_label(const Run& run, const CodeRegion& region) {
  const auto line = [&](const Place& place) {
    const SourceLocation location = location_of(run, place);
    return place.site == kUnknownSite || location.line == 0
               ? ""
               : site_text({{"", location.file, location.line}});
  };
  if (std::string function = function_text(run, region); !function.empty()) return function;
  if (line(region.from).empty() || line(region.to).empty())
    return "up to " + place_text(run, region.to);
  return line(region.from) + " to " + line(region.to);
}

SourceLocation location_of(const Run& run, const Place& place) {
  if (place.site == kUnknownSite && place.caller) return location_of(run.regions[*place.caller]);
  SourceLocation location = run.sites[place.site];
  // Score-P gives a construct's line in its definition.
  if (location.line == 0 && is_construct(run, place) && run.regions[*place.call].line != 0) {
    location.file = run.regions[*place.call].file;
    location.line = run.regions[*place.call].line;
  }
  return location;
}

SourceLocation location_of(const Run& run, const CodeRegion& region) {
  if (!function_text(run, region).empty()) return location_of(run.regions[*region.function]);
  return location_of(run, region.to.call ? region.to : region.from);
}

RankTimes by_time(RankTimes times) {
  std::ranges::sort(times, {}, &RankTime::rank);
  RankTimes sums;
  for (const auto [rank, time] : times) {
    if (time <= 0) continue;
    if (sums.empty() || sums.back().rank != rank) sums.push_back({rank});
    sums.back().time += time;
  }
  std::ranges::stable_sort(sums, std::greater(), &RankTime::time);
  return sums;
}

std::vector<Rank> leading_ranks(const RankTimes& times, double share) {
  std::vector<Rank> ranks;
  for (const auto [rank, time] : times) {
    if (ratio(time, times.front().time) >= share) ranks.push_back(rank);
  }
  std::ranges::sort(ranks);
  return ranks;
}

}  // namespace parallax
