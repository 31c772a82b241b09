// Finds ranks that did not have a core to themselves.
#pragma once

#include "store/run.h"

namespace parallax {

struct CoreSharing {
  /// The host with the most ranks to a core, judged by where its ranks were allowed to run.
  struct Crowd {
    std::string host;
    std::size_t ranks = 0;
    std::size_t cores = 0;
    std::size_t hosts = 0;  ///< how many hosts were crowded
  };
  std::optional<Crowd> crowd;
  /// The mean share of the run that ranks were ready but kept off the processor, by the kernel's
  /// account. It also shows competition from other programs.
  std::optional<double> waiting_share;

  bool shared() const { return crowd || waiting_share.value_or(0) > 0.1; }
};

CoreSharing find_core_sharing(const Run& run);

}  // namespace parallax
