#include "export/selection.h"

#include <fmt/core.h>

#include <charconv>
#include <numeric>

#include "store/typed_text.h"
#include "store/words.h"

namespace parallax::exporting {
namespace {

std::optional<Rank> parse_rank(std::string_view text) {
  text = trimmed(text);
  Rank rank = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), rank);
  return error == std::errc() && end == text.end() ? std::optional(rank) : std::nullopt;
}

}  // namespace

std::vector<Rank> parse_ranks(std::string_view text, Rank ranks) {
  std::vector<bool> wanted(ranks);
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.size(), text.find(',', start));
    const std::string_view item = text.substr(start, end - start);
    const std::size_t dash = item.find('-');
    const std::optional<Rank> first = parse_rank(item.substr(0, dash));
    std::optional<Rank> last = first;
    if (dash != std::string_view::npos) {
      last = item.ends_with('-') && dash + 1 == item.size() ? std::max(first.value_or(0), ranks - 1)
                                                            : parse_rank(item.substr(dash + 1));
    }
    if (!first || !last || *last < *first) {
      throw UsageError(fmt::format("--ranks takes a list such as 0-3,8,16-, not '{}'", text));
    }
    if (*last >= ranks) {
      throw UsageError(fmt::format("--ranks names rank {}, but the last rank of the run is {}",
                                   *last, ranks - 1));
    }
    std::fill(wanted.begin() + *first, wanted.begin() + *last + 1, true);
  }
  std::vector<Rank> list;
  for (Rank rank = 0; rank < ranks; ++rank) {
    if (wanted[rank]) list.push_back(rank);
  }
  return list;
}

Selection::Selection(const Run& run, Span window, std::vector<Rank> ranks)
    : run_(run), window_(window), ranks_(std::move(ranks)), positions_(run.ranks(), kNoRank) {
  if (ranks_.empty()) {
    ranks_.resize(run.ranks());
    std::iota(ranks_.begin(), ranks_.end(), 0);
  }
  Rank next = 0;
  for (const Rank rank : ranks_) {
    positions_[rank] = next++;
    for (const Thread& thread : run.threads_of(rank)) threads_.push_back(&thread);
  }
  if (threads_.empty()) throw Error(run.path.string() + " holds nothing of " + ranks_text(ranks_));
}

Span Selection::clip(Span span) const {
  return {std::clamp(span.begin, window_.begin, window_.end),
          std::clamp(span.end, window_.begin, window_.end)};
}

std::vector<Warning> Selection::warnings() const {
  std::vector<Warning> warnings = run_.warnings;
  if (!has_all_time()) {
    warnings.push_back({fmt::format(
        "This is the part from {:.6f} s to {:.6f} s of a longer run. Messages and collectives that "
        "cross its ends have no partner.",
        seconds(window_.begin), seconds(window_.end))});
  }
  if (!has_all_ranks()) {
    warnings.push_back({fmt::format("This is only {} of a run with {}. It shows nothing of the "
                                    "others, or of the waiting that they caused.",
                                    ranks_text(ranks_), count_text(run_.ranks(), "rank")),
                        true});
  }
  return warnings;
}

format::Milestones Selection::milestones(const Thread& thread) const {
  format::Milestones seen;
  if (window_.contains(thread.life)) {
    seen.waited_for_cpu = thread.waited_for_cpu.value_or(0);
    seen.cpu_time = thread.cpu_time.value_or(0);
  }
  if (thread.number != 0) return seen;
  const Process& process = run_.processes[thread.rank];
  if (process.init && process.init->touches(window_)) {
    seen.init_begin = clip(*process.init).begin;
    seen.init_end = clip(*process.init).end;
  }
  if (process.finalize && process.finalize->touches(window_)) {
    seen.finalize_begin = clip(*process.finalize).begin;
    seen.finalize_end = clip(*process.finalize).end;
  }
  // It is a share of the time between the two.
  if (seen.init_end != 0) seen.waited_for_cpu = process.waited_for_cpu.value_or(0);
  seen.peak_memory = process.peak_memory.value_or(0);
  return seen;
}

Fate Selection::fate(const Thread& thread) const {
  return thread.life.end > window_.end ? Fate::ended : thread.fate;
}

std::optional<std::uint32_t> Selection::call_cost_ps(Rank rank) const {
  const Process& process = run_.processes[rank];
  const bool shows_end =
      process.finalize ? process.finalize->touches(window_) : window_.end >= run_.span.end;
  return shows_end ? process.call_cost_ps : std::nullopt;
}

}  // namespace parallax::exporting
