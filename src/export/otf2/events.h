// Writes the events of one thread.
#pragma once

#include "export/loose_ends.h"
#include "export/otf2/inventory.h"

namespace parallax::exporting::otf2 {

/// What all threads of an export share.
struct EventContext {
  explicit EventContext(const Selection& of);

  const Selection& selection;
  Inventory inventory;
  LooseEnds loose_ends;
  /// By region: the collective that its name stands for, if it does.
  std::vector<std::optional<OTF2_CollectiveOp>> operations;
  std::vector<SendMode> modes;
};

void write_events(const EventContext& context, const Thread& thread, OTF2_EvtWriter* writer);

}  // namespace parallax::exporting::otf2
