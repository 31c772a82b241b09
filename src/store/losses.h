// Says in words what a run lacks.
#pragma once

#include <map>

#include "store/catalog.h"

namespace parallax::store {

/// The ranks that suffered each kind of loss.
struct Losses {
  std::vector<Rank> missing;
  std::vector<Rank> with_gaps;
  std::vector<Rank> size_limited;
  std::vector<Rank> saved_late;
  std::vector<Rank> recorder_failed;
  std::map<int, std::vector<Rank>> write_failed;  ///< by errno
  std::vector<Path> incomplete_files;
  bool knows_holes = false;  ///< not if the run was opened without its chunks
};

void describe_losses(const Catalog& catalog, const Losses& losses, Run& run);

}  // namespace parallax::store
