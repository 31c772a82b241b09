// Who waited for whom when a job was killed, and whether they ever could have gone on.
#pragma once

#include "analysis/diagnosis/results.h"
#include "store/match/walk.h"

namespace parallax::diagnosis {

struct Hang {
  std::vector<Waiter> waiters;
  std::vector<Rank> cycle;  ///< each waits for the next, and the last for the first
  std::optional<Finding> deadlock;
  std::string text;  ///< who waits for whom, if there is no deadlock to say so
};

Hang explain_hang(const Run& run, std::span<const match::Blocked> blocked);

}  // namespace parallax::diagnosis
