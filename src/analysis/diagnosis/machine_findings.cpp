#include "analysis/diagnosis/machine_findings.h"

#include <fmt/core.h>

#include "analysis/diagnosis/insides.h"
#include "analysis/diagnosis/regions.h"
#include "analysis/samples/machine_costs.h"
#include "store/words.h"

namespace parallax::diagnosis {
namespace {

/// What one cause takes of each cell.
struct Burden {
  Scenario cure;
  RankTimes ranks;
  SectionId section = 0;  ///< with most of it
  InsideGroup inside;     ///< of that section
  Nanos most = 0;         ///< on any rank
};

class MachineCourt {
 public:
  explicit MachineCourt(const Survey& survey)
      : survey_(survey), code_(survey.insides->code), cells_(*survey.insides) {}

  /// `uneven_io` tells that a finding on ranks that do others' I/O exists already.
  void try_files(bool uneven_io) {
    const std::optional<Burden> burden =
        weigh([&](CellId cell) { return file_time(code_, cells_[cell]); });
    if (!burden) return;
    if (uneven_io && 2 * std::ssize(leading_ranks(burden->ranks, 0.25)) <= survey_.run.ranks())
      return;
    Finding finding = start(Cause::io, *burden, "Reading and writing files costs time");
    finding.evidence =
        fmt::format("That takes {}{}.", duration_text(burden->most), on_rank(*burden));
    finding.advice =
        "Read or write less often, in binary and in larger pieces. The gain is what would be saved "
        "if files cost nothing.";
    name_calls(in_file_calls(code_, burden->inside.sum), file_time(code_, burden->inside.sum),
               finding);
    add(*burden, finding);
  }

  void try_paging() {
    // Every program loads some of its code on demand.
    constexpr std::uint64_t kLeastFaults = 1000;
    const std::uint64_t faults = count(Counter::disk_faults);
    if (faults < kLeastFaults) return;
    const std::optional<Burden> burden =
        weigh([&](CellId cell) { return paging_time(cells_[cell]); });
    if (!burden) return;
    Finding finding = start(Cause::memory, *burden, "Memory is paged in from disk");
    finding.evidence =
        fmt::format("{} had to wait for a disk. That takes {}{}.", count_text(faults, "page fault"),
                    duration_text(burden->most), on_rank(*burden));
    finding.advice =
        "Use less memory on each host: fewer ranks on it, more hosts, or smaller arrays. If the "
        "program maps a file, read that in large pieces instead.";
    add(*burden, finding);
  }

  void try_allocation() {
    // Memory that the program needs has to be touched once.
    constexpr double kPage = 4096;
    std::vector<double> faults(survey_.run.processes.size());
    for (CellId cell = 0; cell < survey_.cells.size(); ++cell) {
      faults[survey_.rank_of(cell)] += ratio(cells_[cell].counters[Counter::page_faults].count, 1);
    }
    const auto repeated = [&](Rank rank, const Inside& inside) {
      const std::optional<std::uint64_t> peak = survey_.run.processes[rank].peak_memory;
      const double share = peak ? std::max(0.0, 1 - ratio(ratio(*peak, kPage), faults[rank])) : 0;
      return share * ratio(inside.counters[Counter::page_faults].count, 1);
    };
    const std::vector<double> costs = fault_costs();
    double refaults = 0;
    Nanos faulting = 0;
    Nanos allocating = 0;
    const std::optional<Burden> burden = weigh([&](CellId cell) {
      const Inside inside = cells_[cell];
      const Nanos sampled = in_allocator(code_, inside).sampled;
      const double again = repeated(survey_.rank_of(cell), inside);
      const auto time = static_cast<Nanos>(again * costs[survey_.map.cells[cell].thread]);
      refaults += again;
      faulting += time;
      allocating += sampled;
      // Faults inside the allocator are in its samples too, so the two are not added.
      return std::max(sampled, time);
    });
    if (!burden) return;
    Finding finding = start(Cause::memory, *burden, "Getting and freeing memory costs time");
    if (allocating > 0) {
      finding.evidence = fmt::format("The allocator takes {} in all. ", duration_text(allocating));
    }
    if (faulting > allocating / 10) {
      finding.evidence += fmt::format(
          "{} are for memory that was given back and fetched again, and take about {}. ",
          count_text(static_cast<std::uint64_t>(refaults), "page fault"), duration_text(faulting));
    }
    finding.evidence += "The gain is an estimate.";
    finding.advice =
        "Allocate work arrays once, outside the loop, and reuse them. Look also for temporaries: "
        "Fortran's array expressions and automatic arrays, and C++ containers.";
    if (faulting > allocating) {
      finding.advice +=
          " Or let glibc keep freed memory: MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000.";
    }
    const Inside calls = in_allocator(code_, burden->inside.sum);
    name_calls(calls, calls.time, finding);
    if (!finding.hot_spot) explain_finding(code_, burden->inside, {}, finding);
    add(*burden, finding);
  }

  void try_caches() {
    constexpr std::size_t kMaxRegions = 5;
    if (!has_counters(survey_.run) || has_workers(survey_.run)) return;
    std::vector<SectionId> sections = sections_by_time(survey_);
    sections.resize(std::min(sections.size(), kMaxRegions));
    for (const SectionId section : sections) {
      const std::optional<Burden> burden = weigh([&](CellId cell) {
        if (survey_.map.cells[cell].section != section) return Nanos{0};
        return static_cast<Nanos>(stalled_share(cells_[cell].totals()) *
                                  static_cast<double>(survey_.cells[cell].work.time));
      });
      if (!burden) continue;
      Finding finding = start(Cause::memory, *burden, "The processor waits for memory");
      word_cache_finding(burden->inside.sum.totals(), finding);
      explain_finding(code_, burden->inside, {}, finding);
      add(*burden, finding);
    }
  }

  void judge(std::vector<Finding>& findings) {
    if (candidates_.empty()) return;
    const std::vector<Nanos> times = replay(survey_, scenarios_);
    for (std::size_t index = 0; index < candidates_.size(); ++index) {
      Finding& finding = candidates_[index];
      finding.gain = times.front() - times[index + 1];
      if (is_notable(finding.gain)) findings.push_back(std::move(finding));
    }
  }

 private:
  bool is_notable(Nanos time) const { return is_worth_naming(time, survey_.window); }

  std::string on_rank(const Burden& burden) const {
    return survey_.run.ranks() == 1 ? "" : " on " + ranks_text({burden.ranks.front().rank});
  }

  std::uint64_t count(Counter counter) const {
    std::uint64_t sum = 0;
    for (CellId cell = 0; cell < survey_.cells.size(); ++cell)
      sum += cells_[cell].counters[counter].count;
    return sum;
  }

  /// By thread.
  std::vector<double> fault_costs() const {
    std::vector<double> costs(survey_.run.threads.size());
    std::vector<std::vector<CellId>> by_thread(costs.size());
    for (CellId cell = 0; cell < survey_.cells.size(); ++cell)
      by_thread[survey_.map.cells[cell].thread].push_back(cell);
    for (std::size_t thread = 0; thread < costs.size(); ++thread) {
      Inside sum;
      for (const CellId cell : by_thread[thread]) {
        const Inside inside = cells_[cell];
        sum += {inside.time, inside.counters};
      }
      costs[thread] = fault_cost(sum, survey_.window.length());
    }
    return costs;
  }

  std::optional<Burden> weigh(const std::function<Nanos(CellId)>& measure) const {
    Burden burden;
    std::vector<Nanos> sections(survey_.sections.size());
    for (CellId cell = 0; cell < survey_.cells.size(); ++cell) {
      const Nanos work = survey_.cells[cell].work.time;
      const Nanos time = std::min(work, measure(cell));
      if (time <= 0) continue;
      burden.cure.edits.push_back({cell, 1 - ratio(time, work)});
      burden.ranks.push_back({survey_.rank_of(cell), time});
      sections[survey_.map.cells[cell].section] += time;
    }
    burden.ranks = by_time(std::move(burden.ranks));
    if (!is_notable(total(burden.ranks))) return std::nullopt;
    burden.most = burden.ranks.front().time;
    burden.section = static_cast<SectionId>(std::ranges::max_element(sections) - sections.begin());
    for (const Scenario::Edit& edit : burden.cure.edits) {
      if (survey_.map.cells[edit.cell].section == burden.section)
        burden.inside.add(cells_[edit.cell]);
    }
    return burden;
  }

  Finding start(Cause cause, const Burden& burden, const std::string& what) const {
    const CodeRegion region = describe_region(survey_, burden.section);
    const bool is_whole_program =
        !region.from.call && !region.to.call && function_text(survey_.run, region).empty();
    const std::string where = is_whole_program ? "" : region_text(survey_.run, region);
    return {.cause = cause,
            .location = location_of(survey_.run, region),
            .ranks = leading_ranks(burden.ranks, 0.25),
            .headline = is_whole_program ? what : what + ", most of all in " + where,
            .place = region.to,
            .region_words = where};
  }

  /// Points to the line that makes most of `calls`, if their samples tell enough of `whole`.
  void name_calls(const Inside& calls, Nanos whole, Finding& finding) const {
    if (calls.sampled >= whole / 4)
      name_hot_spots(find_hot_spots(code_, {calls, 1}), "time in such calls", finding);
  }

  void add(const Burden& burden, const Finding& finding) {
    scenarios_.push_back(burden.cure);
    candidates_.push_back(finding);
  }

  const Survey& survey_;
  const CodeTable& code_;
  const Insides& cells_;
  std::vector<Scenario> scenarios_{Scenario()};  ///< the run as it was, then one for each candidate
  std::vector<Finding> candidates_;
};

}  // namespace

void add_machine_findings(const Survey& survey, std::vector<Finding>& findings) {
  if (!survey.insides) return;
  MachineCourt court(survey);
  court.try_files(std::ranges::count(findings, Cause::io, &Finding::cause) != 0);
  court.try_paging();
  court.try_allocation();
  court.try_caches();
  court.judge(findings);
}

}  // namespace parallax::diagnosis
