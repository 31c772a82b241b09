// The efficiency factors of the POP Centre of Excellence.
#pragma once

#include "analysis/profile.h"

namespace parallax {

struct Efficiency {
  std::optional<double> parallel, load_balance, communication, serialisation, transfer;
  Rank busiest_rank = 0;
  Nanos most_useful = 0;
  Nanos mean_useful = 0;
  std::string why_unknown;  ///< a clause, set if `parallel` is not
};

Efficiency compute_efficiency(const Run& run, const Window& window, const Profile& profile);

}  // namespace parallax
