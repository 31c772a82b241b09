// Finds the operations that a selection cuts in two. Tools pair sends with receives, and
// collectives with each other, by counting: one half left over would shift every later pair.
#pragma once

#include "export/selection.h"

namespace parallax::exporting {

/// Reads the selected ranks up to three times, unless all their time is selected. Memory follows
/// the number of channels with a message in flight at an end of the window.
class LooseEnds {
 public:
  struct Cut {
    std::uint64_t part = 0;  ///< counted from the thread's first part in the window
    bool lacks_partner = false;
    bool lacks_start = false;  ///< its request started before the window
  };

  /// With `names_all_ranks`, parts may go on naming ranks that are not selected.
  explicit LooseEnds(const Selection& selection, bool names_all_ranks = false);

  std::span<const Cut> of(const Thread& thread) const {
    return cuts_[&thread - selection_.run().threads.data()];
  }

  /// Makes `part` stand on its own if it is cut, or names a rank that is not selected: a message
  /// gets the peer kNoRank. Returns false if nothing of the part can stay.
  bool mend(Part& part, Cut cut) const;

 private:
  const Selection& selection_;
  bool names_all_ranks_;
  std::vector<std::vector<Cut>> cuts_;
};

}  // namespace parallax::exporting
