#include "analysis/diagnosis/insides.h"

#include <fmt/core.h>

#include "analysis/samples/machine_costs.h"
#include "store/parallel.h"
#include "store/words.h"

namespace parallax::diagnosis {

std::shared_ptr<const Insides> look_inside(const Survey& survey) {
  const Run& run = survey.run;
  if (!can_look_inside(run)) return nullptr;
  const auto insides =
      std::make_shared<Insides>(Insides{CodeTable(run), std::vector<Inside>(survey.cells.size())});
  parallel_for(run.threads.size(), [&](std::size_t index) {
    const auto thread = static_cast<std::uint32_t>(index);
    match::SliceReader slices(run);
    match::ThreadCalls calls(run, thread, kMaxTime, slices);
    ChunkReader chunks(run);
    InsideReader reader(run, insides->code, run.threads[thread], chunks);
    for (std::optional<CellId> cell = thread;
         calls.next() && (cell = survey.map.find(*cell, calls.call()));) {
      const match::Call& call = calls.call();
      const Span gap{std::max(survey.window.begin, call.span.begin - call.gap),
                     std::min(survey.window.end, call.span.begin)};
      if (gap.length() > 0) reader.add(gap, insides->cells[*cell]);
    }
  });
  return insides;
}

bool has_workers(const Run& run) {
  return std::ranges::any_of(
      run.threads, [](const Thread& thread) { return thread.is_cpu && thread.number != 0; });
}

void describe_inside(const Survey& survey, SectionId section, CodeRegion& region) {
  if (!survey.insides) return;
  InsideGroup all;
  for (const CellId cell : survey.sections[section].cells) all.add(survey.insides->cells[cell]);
  if (ratio(all.sum.time, region.time) < 0.9) return;
  region.counters = all.sum.totals();
  for (const CellId cell : survey.sections[section].cells) {
    if (const std::uint64_t count =
            survey.insides->cells[cell].counters[Counter::instructions].count)
      region.instructions.emplace_back(survey.rank_of(cell), count);
  }
  const std::vector<HotSpot> spots = find_hot_spots(survey.insides->code, all);
  if (!spots.empty()) region.hot_spot = spots.front();
}

void explain_inside(const Survey& survey, const Suspect& suspect, bool all_time, Finding& finding) {
  if (!survey.insides) return;
  const CodeTable& code = survey.insides->code;
  std::map<Rank, Inside> ranks;
  for (const SectionId section : suspect.sections) {
    for (const CellId cell : survey.sections[section].cells)
      ranks[survey.rank_of(cell)] += survey.insides->cells[cell];
  }
  InsideGroup slow;
  InsideGroup rest;
  for (const auto& [rank, time] : suspect.work) {
    if (std::ranges::binary_search(finding.ranks, rank)) {
      slow.add(ranks[rank]);
    } else if (!all_time && time <= suspect.fair_share) {
      rest.add(ranks[rank]);
    }
  }
  // A master's counters tell little if it may spin or sleep while its team is at work.
  if (has_workers(survey.run)) {
    for (CounterAmounts::Amount& amount : slow.sum.counters.amounts) amount.measured = 0;
  }
  explain_finding(code, slow, rest, finding);

  const double on_files =
      slow.mean(file_time(code, slow.sum)) - rest.mean(file_time(code, rest.sum));
  const double extra = slow.mean(slow.sum.time) - rest.mean(rest.sum.time);
  if (extra <= 0 || on_files < 0.6 * extra) return;
  finding.cause = Cause::io;
  finding.headline += ", on file I/O";
  finding.evidence += fmt::format(" Reading and writing files takes {} of it.",
                                  percent_text(std::min(1.0, on_files / extra)));
  finding.advice =
      "Let every rank read or write its own part (MPI-IO, parallel HDF5), in binary and in large "
      "pieces, or do it less often.";
}

}  // namespace parallax::diagnosis
