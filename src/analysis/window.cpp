#include "analysis/window.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "store/words.h"

namespace parallax {
namespace {

std::optional<Nanos> parse_seconds(std::string_view text, Nanos if_empty) {
  if (text.empty()) return if_empty;
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !(value >= 0)) return std::nullopt;
  return std::llround(std::min(value, seconds(kMaxTime)) * 1e9);
}

Window mpi_window(const Run& run) {
  Span span{kNever, 0};
  bool all_finalized = true;
  for (const Process& process : run.processes) {
    if (process.init) span.begin = std::min(span.begin, process.init->end);
    if (process.finalize) span.end = std::max(span.end, process.finalize->begin);
    const bool computes = process.recorded() && (run.threads[process.first_thread].is_cpu ||
                                                 run.threads[process.first_thread].stands_by);
    all_finalized &= !computes || process.finalize.has_value();
  }
  all_finalized &= std::ranges::any_of(
      run.processes, [](const Process& process) { return process.finalize.has_value(); });
  const bool has_init = span.begin != kNever;
  if (!has_init) span.begin = run.span.begin;
  if (!all_finalized || span.end < span.begin) span.end = std::max(span.begin, run.span.end);
  if (!has_init && !all_finalized) return {span, true, "the whole run"};
  return {span, true,
          fmt::format("from {} to {}", has_init ? "MPI_Init" : "the start",
                      all_finalized ? "MPI_Finalize" : "the last recorded event")};
}

/// The span in which every thread's timeline was meant to be stored.
Span stored_span(const Run& run) {
  Span span = run.span;
  for (const Process& process : run.processes) {
    if (!process.kept) continue;
    span = {std::max(span.begin, process.kept->begin), std::min(span.end, process.kept->end)};
  }
  for (const Thread& thread : run.threads) {
    if (thread.fate == Fate::saved && !thread.holes.empty() &&
        thread.holes.back().end == thread.life.end) {
      span.end = std::min(span.end, thread.holes.back().begin);
    }
  }
  return span;
}

Window part_of(const Window& window, Span wanted) {
  if (wanted.contains(window.span)) return window;
  const Span span{std::max(window.span.begin, wanted.begin), std::min(window.span.end, wanted.end)};
  return {span, false,
          fmt::format("from {} to {} into the run", duration_text(span.begin),
                      duration_text(span.end))};
}

}  // namespace

WindowChoice WindowChoice::parse(const std::string& text) {
  if (text == "mpi") return {Kind::mpi};
  if (text == "whole") return {Kind::whole};
  const std::size_t colon = text.find(':');
  if (colon != std::string::npos) {
    const std::optional<Nanos> begin = parse_seconds(text.substr(0, colon), 0);
    const std::optional<Nanos> end = parse_seconds(text.substr(colon + 1), kMaxTime);
    if (begin && end && *begin < *end) return {Kind::range, {*begin, *end}};
  }
  throw UsageError(fmt::format(
      "--window takes mpi, whole, or START:END in seconds with START before END, not '{}'", text));
}

Window choose_window(const Run& run, const WindowChoice& choice, bool totals_only) {
  Window whole{run.span, true, "the whole run"};
  if (choice.kind == WindowChoice::Kind::whole) return whole;
  if (choice.kind == WindowChoice::Kind::range) {
    if (run.unrecorded.timeline) {
      throw UsageError(fmt::format(
          "--window START:END needs a timeline, and {} is a profile without one. Use mpi or whole",
          run.path.string()));
    }
    if (choice.range.overlap(run.span) == 0) {
      throw UsageError(fmt::format("--window lies outside the run, which lasts from {} to {}",
                                   duration_text(run.span.begin), duration_text(run.span.end)));
    }
    return part_of(whole, choice.range);
  }
  const Window window = mpi_window(run);
  const Span stored = stored_span(run);
  return totals_only || stored.overlap(window.span) == 0 ? window : part_of(window, stored);
}

}  // namespace parallax
