// Replaces a trace's request numbers, which seldom repeat, by small ones that do: equal calls
// then share one op.
#pragma once

#include "import/otf2/oddities.h"

namespace parallax::import::otf2 {

/// Serves one thread after another of one process, so that a request may end on another thread
/// than it started on.
class Requests {
 public:
  explicit Requests(RequestId first = 1) : next_(first) {}

  /// `is_last` if no thread follows that could still start a request.
  void begin_thread(bool is_last) {
    unused_.clear();  // at the times of this thread, the previous one may be using them
    is_last_ = is_last;
  }

  RequestId start(std::uint64_t number) {
    if (!ended_early_.empty() && ended_early_.contains(number)) {
      const RequestId request = ended_early_[number];
      ended_early_.erase(number);
      return request;
    }
    if (open_.size() == kMaxOpen) {
      abandoned_ += open_.size();
      open_.clear();
    }
    const auto [entry, is_new] = open_.try_emplace(number, kNoRequest);
    if (!is_new) {
      ++abandoned_;
    } else if (unused_.empty()) {
      entry.value() = next_++;
    } else {
      entry.value() = unused_.back();
      unused_.pop_back();
    }
    return entry->second;
  }

  /// kNoRequest if it is certain that the request never started.
  RequestId end(std::uint64_t number) {
    const auto entry = open_.find(number);
    if (entry == open_.end()) {
      if (!is_last_ && ended_early_.size() < kMaxOpen) return ended_early_[number] = next_++;
      ++unstarted_;
      return kNoRequest;
    }
    const RequestId request = entry->second;
    open_.erase(entry);
    // Lowest first, so that a loop gets the same numbers in every turn.
    if (!unused_.empty() && request > unused_.back()) is_sorted_ = false;
    unused_.push_back(request);
    return request;
  }

  /// Call it between MPI calls.
  void settle() {
    if (!is_sorted_ && unused_.size() <= kMaxSorted) std::ranges::sort(unused_, std::greater());
    is_sorted_ = true;
  }

  void count_leftovers(Oddities& oddities) const {
    oddities[Oddity::never_completed] += abandoned_ + open_.size();
    oddities[Oddity::never_started] += unstarted_ + ended_early_.size();
  }

 private:
  /// Bounds the memory for a tracer that never records completions.
  static constexpr std::size_t kMaxOpen = 1 << 19;
  static constexpr std::size_t kMaxSorted = 64;

  RefMap<RequestId> open_;
  RefMap<RequestId> ended_early_;
  std::vector<RequestId> unused_;
  RequestId next_;
  bool is_last_ = true;
  bool is_sorted_ = true;
  std::uint64_t abandoned_ = 0;
  std::uint64_t unstarted_ = 0;
};

}  // namespace parallax::import::otf2
