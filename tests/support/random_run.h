// Seeded runs with a bit of everything, in which no message arrives before it is sent.
#pragma once

#include "tests/support/run_builder.h"

namespace parallax::test {

/// What a format cannot hold can be left out.
struct Ingredients {
  bool polls = true;
  bool nested_regions = true;
  bool threads = true;
  bool counters = true;
  bool sub_communicators = true;
  bool nonblocking_collectives = true;
  bool call_sites = true;
  bool rarities = true;  ///< probes, cancelled receives, one-sided calls and file access
};

/// From 2 to 6 ranks, with a few hundred rows each, in small chunks. Every message is received.
class RandomRun {
 public:
  explicit RandomRun(std::uint64_t seed, const Ingredients& ingredients = {});

  const Run& run() const { return run_; }

 private:
  RunBuilder builder_;
  Run run_;
};

/// The JSON report on `window` of `run`, without what only names its file and format.
std::string comparable_report(const Run& run, const std::string& window = "mpi");

}  // namespace parallax::test
