#include "store/losses.h"

#include <fmt/core.h>

#include <cstring>

#include "store/words.h"

namespace parallax::store {
namespace {

std::string files_text(const std::vector<Path>& files) {
  const std::string first = files.front().string();
  return files.size() == 1 ? first : first + " and " + count_text(files.size() - 1, "other file");
}

/// " at 3 s": the first moment from which some of the ranks have no timeline.
std::string end_text(const Run& run, const Losses& losses, const std::vector<Rank>& ranks) {
  if (!losses.knows_holes) return " early";
  Nanos first = run.span.end;
  for (const Rank rank : ranks) {
    for (const Thread& thread : run.threads_of(rank)) {
      if (!thread.holes.empty()) first = std::min(first, thread.holes.back().begin);
    }
  }
  return " at " + duration_text(first);
}

}  // namespace

void describe_losses(const Catalog& catalog, const Losses& losses, Run& run) {
  const auto lost = [&run](const std::string& text) {
    run.warnings.push_back({text, true});
    run.complete = false;
  };
  if (!catalog.damaged.empty()) {
    lost(fmt::format("Damaged: {}. The intact parts were read.", files_text(catalog.damaged)));
  }
  // A copy of a run says so with a loss that has no text: its other notes explain the gaps.
  const bool gaps_are_old = std::ranges::any_of(catalog.notes, [](const format::NoteRecord& note) {
    return note.data_lost && note.text.empty();
  });
  std::vector<Path> cut = catalog.cut_short;
  for (const Path& file : losses.incomplete_files) {
    if (!gaps_are_old &&
        std::ranges::count(cut, file) + std::ranges::count(catalog.damaged, file) == 0) {
      cut.push_back(file);
    }
  }
  if (!cut.empty()) lost(fmt::format("Cut short: {}. What is there was read.", files_text(cut)));
  if (!losses.missing.empty()) {
    lost(fmt::format("Nothing was found of {} (of {}): not recorded, or the file is missing.",
                     ranks_text(losses.missing), run.ranks()));
  }
  if (!losses.with_gaps.empty() && !gaps_are_old) {
    lost(fmt::format("Part of the timeline of {} is lost.", ranks_text(losses.with_gaps)));
  }
  if (!losses.size_limited.empty()) {
    lost(fmt::format(
        "The size limit (--max-size) ended the timeline of {}{}. Totals went on, so "
        "counts, times and efficiencies are known for the whole run, but not for a later part.",
        ranks_text(losses.size_limited), end_text(run, losses, losses.size_limited)));
  }
  for (const auto& [error, ranks] : losses.write_failed) {
    lost(fmt::format("Writing failed on {} ({}), so the timeline ends{}.", ranks_text(ranks),
                     std::strerror(error), end_text(run, losses, ranks)));
  }
  if (!losses.recorder_failed.empty()) {
    lost(fmt::format("The recorder ran out of memory on {} and stopped there.",
                     ranks_text(losses.recorder_failed)));
  }
  if (!losses.saved_late.empty()) {
    lost(fmt::format(
        "On this file system calls are saved once a second, so the last second of {} may be "
        "missing.",
        ranks_text(losses.saved_late)));
  }
  for (const format::NoteRecord& note : catalog.notes) {
    // A copy of a run has notes for losses that can also be seen in it.
    std::erase_if(run.warnings, [&](const Warning& told) { return told.text == note.text; });
    if (!note.text.empty()) run.warnings.push_back({note.text, note.data_lost});
    run.complete &= !note.data_lost;
  }
}

}  // namespace parallax::store
