#include "analysis/diagnosis/insides.h"

#include <fmt/core.h>

#include "analysis/diagnosis/cell_track.h"
#include "analysis/samples/machine_costs.h"
#include "format/archive.h"
#include "store/crew/rank_pass.h"
#include "store/words.h"

namespace parallax::diagnosis {
namespace {

std::string pack_inside(const Inside& inside) {
  format::ArchiveWriter writer;
  const auto put = [&](auto... numbers) { (writer.put(static_cast<std::uint64_t>(numbers)), ...); };
  put(inside.time, inside.samples, inside.sampled, inside.spots.size());
  for (const auto& [spot, time] : inside.spots)
    put(spot.line, spot.library, spot.anchor, spot.caller, time);
  for (std::size_t index = 0; index < kCounterCount; ++index) {
    const auto [count, measured] = inside.counters.amounts[index];
    if (count != 0 || measured != 0) put(index, count, measured);
  }
  put(kCounterCount);
  std::string bytes = writer.take();
  bytes.shrink_to_fit();
  return bytes;
}

struct ThreadInsides {
  std::vector<KeyPair> ends;
  std::vector<std::string> packed;
};

struct InsidePass {
  using Setting = Span;
  const Run& run;
  Span window;
  CodeTable code{run};

  std::vector<ThreadInsides> operator()(Rank rank) const {
    const Process& process = run.processes[rank];
    std::vector<ThreadInsides> threads(process.thread_count);
    parallel_for(threads.size(), [&](std::size_t number) {
      threads[number] = of_thread(process.first_thread + static_cast<std::uint32_t>(number));
    });
    return threads;
  }

  ThreadInsides of_thread(std::uint32_t thread) const {
    CellTrack track(run, thread);
    ChunkReader chunks(run);
    InsideReader reader(run, code, run.threads[thread], chunks);
    std::vector<Inside> cells;
    while (track.next() && track.gap().begin < window.end) {
      const Span gap{std::max(window.begin, track.gap().begin),
                     std::min(window.end, track.gap().end)};
      if (gap.length() <= 0) continue;
      if (track.cell() >= cells.size()) cells.resize(track.cell() + 1);
      reader.add(gap, cells[track.cell()]);
    }
    ThreadInsides own{track.ends()};
    std::ranges::transform(cells, std::back_inserter(own.packed), pack_inside);
    return own;
  }
};

}  // namespace

Inside Insides::operator[](CellId cell) const {
  Inside inside;
  if (packed[cell].empty()) return inside;
  format::ArchiveReader reader(packed[cell]);
  const auto next = [&reader] {
    std::uint64_t number = 0;
    reader.get(number);
    return number;
  };
  const auto get = [&next]<class... Numbers>(Numbers&... numbers) {
    ((numbers = static_cast<Numbers>(next())), ...);
  };
  get(inside.time, inside.samples, inside.sampled);
  for (std::uint64_t left = next(); left != 0; --left) {
    SampleSpot spot;
    get(spot.line, spot.library, spot.anchor, spot.caller);
    get(inside.spots[spot]);
  }
  for (std::uint64_t index = next(); index != kCounterCount; index = next())
    get(inside.counters.amounts[index].count, inside.counters.amounts[index].measured);
  return inside;
}

std::shared_ptr<const Insides> look_inside(const Survey& survey) {
  const Run& run = survey.run;
  if (!can_look_inside(run)) return nullptr;
  const auto insides = std::make_shared<Insides>(
      Insides{CodeTable(run), std::vector<std::string>(survey.cells.size())});
  for_each_rank<InsidePass>(run, survey.window, [&](Rank rank, std::vector<ThreadInsides>& own) {
    std::uint32_t thread = run.processes[rank].first_thread;
    for (auto& [ends, cells] : own) {
      for (std::size_t index = 1; index < cells.size(); ++index) {
        if (const std::optional<CellId> cell = survey.map.find(thread, ends[index]))
          insides->packed[*cell] = std::move(cells[index]);
      }
      ++thread;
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
  std::vector<std::pair<Rank, std::uint64_t>> instructions;
  for (const CellId cell : survey.sections[section].cells) {
    const Inside inside = (*survey.insides)[cell];
    all.add(inside);
    if (const std::uint64_t count = inside.counters[Counter::instructions].count)
      instructions.emplace_back(survey.rank_of(cell), count);
  }
  if (ratio(all.sum.time, region.time) < 0.9) return;
  region.counters = all.sum.totals();
  region.instructions = std::move(instructions);
  const std::vector<HotSpot> spots = find_hot_spots(survey.insides->code, all);
  if (!spots.empty()) region.hot_spot = spots.front();
}

void explain_inside(const Survey& survey, const Suspect& suspect, bool all_time, Finding& finding) {
  if (!survey.insides) return;
  const CodeTable& code = survey.insides->code;
  std::map<Rank, Inside> ranks;
  for (const SectionId section : suspect.sections) {
    for (const CellId cell : survey.sections[section].cells)
      ranks[survey.rank_of(cell)] += (*survey.insides)[cell];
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
