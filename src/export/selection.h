// The part of a run that is exported: a span of time on some of the ranks.
#pragma once

#include "store/run.h"

namespace parallax::exporting {

/// Takes a list such as "0-3,8,16-". Throws a UsageError unless all of it lies below `ranks`.
std::vector<Rank> parse_ranks(std::string_view text, Rank ranks);

/// Times and ranks keep the numbers that they have in the run.
class Selection {
 public:
  /// `ranks` is sorted and has no repeats; if it is empty, all are taken.
  Selection(const Run& run, Span window, std::vector<Rank> ranks = {});

  const Run& run() const { return run_; }
  Span window() const { return window_; }
  const std::vector<Rank>& ranks() const { return ranks_; }
  /// The place of `rank` in `ranks()`, for formats that number ranks without gaps. kAny stays, and
  /// a rank that is not selected gives kNoRank.
  Rank position(Rank rank) const { return rank < 0 ? rank : positions_[rank]; }
  bool has_all_ranks() const { return ranks_.size() == run_.processes.size(); }
  bool has_all_time() const { return window_.contains(run_.span); }

  /// The threads of the selected ranks, in the run's order.
  const std::vector<const Thread*>& threads() const { return threads_; }
  /// The nearest span inside the window. It is empty if `span` lies outside.
  Span clip(Span span) const;

  /// The run's warnings, and one that says what was selected unless that is everything.
  std::vector<Warning> warnings() const;
  /// Without all ranks, a call may have waited for one that is not there.
  format::Unrecorded unrecorded() const {
    format::Unrecorded lacking = run_.unrecorded;
    lacking.partners |= !has_all_ranks();
    return lacking;
  }
  /// What `thread` has seen of MPI_Init and MPI_Finalize within the window, and its process's
  /// costs if it is a master.
  format::Milestones milestones(const Thread& thread) const;
  /// A thread that outlives the window has ended normally as far as the selection shows.
  Fate fate(const Thread& thread) const;
  /// The recorder's cost for one call. A run that has it must also have MPI_Finalize.
  std::optional<std::uint32_t> call_cost_ps(Rank rank) const;

 private:
  const Run& run_;
  Span window_;
  std::vector<Rank> ranks_;
  std::vector<Rank> positions_;
  std::vector<const Thread*> threads_;
};

}  // namespace parallax::exporting
