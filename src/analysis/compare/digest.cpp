#include "analysis/compare/digest.h"

#include "analysis/compare/code_digest.h"
#include "analysis/compare/losses.h"

namespace parallax::compare {
namespace {

Setting setting_of(const Report& report) {
  const Run& run = *report.run;
  Setting setting{.ranks = run.ranks(), .threads = report.threads, .uses_mpi = report.uses_mpi};
  // An imported trace is named after its file.
  if (run.recording.source == "Parallax")
    setting.program = Path(run.worlds.front().program).filename();
  const std::vector<std::string>& command = run.recording.command;
  const auto program = std::ranges::find_if(
      command, [&](const std::string& word) { return Path(word).filename() == setting.program; });
  if (program != command.end()) setting.arguments.emplace(program + 1, command.end());
  for (const auto& [name, value] : run.recording.parameters) {
    if (name != "ranks" && name != "threads") setting.parameters.emplace_back(name, value);
  }
  std::ranges::sort(setting.parameters);
  return setting;
}

Vocabulary vocabulary_of(const Report& report) {
  const Run& run = *report.run;
  Vocabulary words{run.recording.source};
  const auto add = [&words](const std::string& call, const SourceLocation& caller) {
    if (!call.empty()) words.calls.insert(call);
    if (!caller.function.empty()) words.callers.insert(call + " " + caller.function);
    if (!caller.file.empty()) words.files.insert(Path(caller.file).filename());
  };
  for (const CallTotal& calls : report.profile.sites) {
    // Every program starts and ends MPI, and not every tool records the queries.
    const Region& region = run.regions[calls.region];
    if (region.role > MpiRole::finalize) add(region.name, run.sites[calls.site]);
  }
  if (report.openmp) {
    for (const ParallelRegion& region : report.openmp->regions)
      add("parallel", location_of(run, region.place));
  }
  // A program without calls of either kind is known by where it computes.
  for (const HotFunction& function : report.resources.hot_functions) {
    if (words.calls.empty() && function.share > 0.05) add("", function.line);
  }
  return words;
}

bool is_excerpt(const Run& run) {
  const auto any_has = [&run](std::optional<Span> Process::*milestone) {
    return std::ranges::any_of(
        run.processes, [&](const Process& process) { return (process.*milestone).has_value(); });
  };
  return run.span.begin != 0 || (any_has(&Process::init) && !any_has(&Process::finalize));
}

}  // namespace

std::string why_partial(const Report& report) {
  const Run& run = *report.run;
  if (!report.stops.empty() || run.recording.signal)
    return "the job ended early, or is still running";
  if (!std::ranges::all_of(run.processes, &Process::recorded)) return "some ranks are missing";
  if (!report.window.holds_all_calls)
    return "only its part " + report.window.description + " counts";
  const auto reached_the_end = [](const Process& process) { return process.finalize.has_value(); };
  return run.complete || std::ranges::all_of(run.processes, reached_the_end)
             ? ""
             : "a part of it is lost";
}

RunDigest make_digest(const Run& run, const Window& window, bool with_functions) {
  if (run.unrecorded.time || window.span.length() == 0)
    throw Error(run.path.string() + " holds no time, so there is nothing to compare");
  const Report report = make_report(run, window);
  RunDigest digest{.path = run.path,
                   .setting = setting_of(report),
                   .ended_at = run.recording.ended_at,
                   .exit_status = run.recording.exit_status.value_or(0),
                   .why_partial = why_partial(report),
                   .is_excerpt = is_excerpt(run),
                   .warnings = report.warnings,
                   .elapsed = seconds(window.span.length()),
                   .outside_window = seconds(run.span.length() - window.span.length()),
                   .efficiency = report.efficiency,
                   .memory = report.memory,
                   .page_faults = report.resources.kernel_sum[Counter::page_faults],
                   .disk_faults = report.resources.kernel_sum[Counter::disk_faults],
                   .sent = report.profile.traffic.total,
                   .lacks_sends = run.unrecorded.sends};
  if (report.diagnosis)
    digest.critical_computing = seconds(report.diagnosis->critical_path.computing);
  for (const Finding& finding : report.findings) {
    if (finding.cause == Cause::memory) digest.waiting_for_memory += seconds(finding.gain);
  }
  for (const CallTotal& calls : report.profile.functions) {
    const MpiRole role = run.regions[calls.region].role;
    if (role >= MpiRole::barrier && role <= MpiRole::neighbours)
      digest.collectives += {calls.count, calls.bytes};
  }
  std::erase_if(digest.warnings, [](const Warning& warning) { return !warning.serious; });
  double useful = 0;
  for (std::size_t index = 0; index < run.threads.size(); ++index) {
    if (run.threads[index].is_cpu)
      useful += seconds(report.profile.threads[index][Activity::compute]);
  }
  digest.useful = Work(useful, report.counters);
  digest.regions = digest_regions(report);
  if (report.efficiency.parallel) add_losses(report, digest);
  if (with_functions) add_functions(report, digest);
  digest.vocabulary = vocabulary_of(report);
  return digest;
}

}  // namespace parallax::compare
