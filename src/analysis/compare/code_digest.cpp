#include "analysis/compare/code_digest.h"

#include <set>

#include "analysis/breakdown.h"
#include "analysis/samples/sampled_functions.h"

namespace parallax::compare {
namespace {

Anchor anchor_of(const Run& run, const Place& place) {
  const SourceLocation location = location_of(run, place);
  // Score-P writes the line into the name, after an @.
  const auto stem = [](const std::string& name) { return name.substr(0, name.find('@')); };
  return {
      place.call ? stem(run.regions[*place.call].name) : "",
      location.function.empty() ? Path(location.file).filename().string() : stem(location.function),
      location.line != 0 ? location.line
                         : static_cast<std::int64_t>(run.sites[place.site].address)};
}

RegionDigest digest_between(const Run& run, RegionKind kind, const CodeRegion& region) {
  RegionDigest digest{
      {kind, region_text(run, region), region_label(run, region), location_of(run, region)},
      anchor_of(run, region.from),
      anchor_of(run, region.to),
      static_cast<double>(region.count)};
  if (region.from.call) digest.follows = place_text(run, region.from);
  digest.before_mpi = region.to.call && run.regions[*region.to.call].role == MpiRole::init;
  if (kind == RegionKind::serial) {
    const SourceLocation end = location_of(run, region.to);
    digest.label = "serial, " + (end.line == 0 || region.function
                                     ? digest.label
                                     : "up to " + site_text({{"", end.file, end.line}}));
  }
  const std::optional<HotSpot>& spot = region.hot_spot;
  if (spot && spot->is_conclusive() && spot->location.line != 0) {
    digest.location = spot->location;
    digest.hot_function = spot->location.function;
    digest.text = site_text({spot->location}) + " [" + digest.label + "]";
    digest.label = spot->location.function + ": " + digest.label;
  }
  return digest;
}

RegionDigest digest_mpi_region(const Run& run, const CodeRegion& region) {
  RegionDigest digest = digest_between(run, RegionKind::between_calls, region);
  digest.work = Work(seconds(region.time), region.counters);
  for (const auto [rank, time] : region.ranks)
    digest.threads.push_back({static_cast<std::uint32_t>(rank), static_cast<float>(seconds(time))});
  for (const auto& [rank, count] : region.instructions)
    digest.threads.push_back({static_cast<std::uint32_t>(rank), 0, static_cast<float>(count)});
  return digest;
}

void add_thread_work(const std::vector<ThreadWork>& threads, RegionDigest& digest) {
  for (const ThreadWork& thread : threads) {
    const Work work(seconds(thread.useful), CounterTotals::of(thread.counters, thread.useful));
    digest.work.add(work);
    digest.threads.push_back({thread.thread, static_cast<float>(work.time()),
                              static_cast<float>(work.instructions().value_or(0))});
  }
}

RegionDigest digest_parallel_region(const Run& run, const ParallelRegion& region) {
  const SourceLocation location = location_of(run, region.place);
  const std::string text = place_text(run, region.place);
  const Anchor anchor = anchor_of(run, region.place);
  RegionDigest digest{
      {RegionKind::parallel, text, location.line == 0 ? text : site_text({location}), location},
      anchor,
      anchor,
      static_cast<double>(region.count)};
  add_thread_work(region.threads, digest);
  return digest;
}

void add_sampled_functions(const Report& report, RunDigest& digest) {
  for (const SampledFunction& function : sample_functions(*report.run, report.window.span)) {
    Nanos slowest = 0;
    for (const auto& thread : function.threads) slowest = std::max(slowest, thread.total);
    const SampleCost& self = function.self;
    digest.functions.push_back(
        {{Work(seconds(self.time), CounterTotals::of(self.counters, self.time)),
          seconds(function.total), seconds(slowest)},
         {function.name, function.hottest_line.file, function.hottest_line.line}});
    digest.sampled = true;
  }
}

/// `most` is of one rank, with its threads added up.
double on_one_thread(const Report& report, double most) {
  return most / 1e9 * ratio(report.run->ranks(), report.threads);
}

void add_timed_functions(const Report& report, RunDigest& digest) {
  const Run& run = *report.run;
  std::set<std::string_view> names;
  for (const Region& region : run.regions) {
    if (is_timed_code(region)) names.insert(region.name);
  }
  if (names.empty()) return;
  for (const CostLine& line : make_breakdown(run, report.window, {}).exact.functions) {
    if (!line.self || !names.contains(line.function.function)) continue;
    const double most = line.total.spread ? line.total.spread->most : line.total.sum / run.ranks();
    digest.functions.push_back(
        {{Work(line.self->sum / 1e9), line.total.sum / 1e9, on_one_thread(report, most)},
         line.function});
  }
}

}  // namespace

std::vector<RegionDigest> digest_regions(const Report& report) {
  const Run& run = *report.run;
  std::vector<RegionDigest> regions;
  if (report.openmp) {
    for (const ParallelRegion& region : report.openmp->regions)
      regions.push_back(digest_parallel_region(run, region));
    for (const SerialStretch& stretch : report.openmp->stretches) {
      regions.push_back(digest_between(run, RegionKind::serial,
                                       {.from = stretch.from,
                                        .to = stretch.to,
                                        .function = stretch.function,
                                        .count = stretch.count,
                                        .hot_spot = stretch.hot_spot}));
      add_thread_work(stretch.threads, regions.back());
    }
  } else if (report.diagnosis) {
    for (const CodeRegion& region : report.diagnosis->regions)
      regions.push_back(digest_mpi_region(run, region));
  }
  return regions;
}

void add_functions(const Report& report, RunDigest& digest) {
  add_sampled_functions(report, digest);
  if (!digest.sampled) add_timed_functions(report, digest);
  for (const CallTotal& calls : report.profile.functions) {
    const Region& region = report.run->regions[calls.region];
    if (region.activity != Activity::mpi) continue;
    const double time = seconds(calls.time);
    digest.functions.push_back(
        {{Work(time), time, calls.pooled ? 0 : seconds(calls.most_time)}, {region.name}, true});
  }
}

}  // namespace parallax::compare
