// The first pass: parses a .prv in parallel, and sorts its records by thread and time.
#pragma once

#include "import/paraver/record_parser.h"
#include "store/progress.h"
#include "store/spill.h"

namespace parallax::import::paraver {

/// A communication as its receiver sees it. `time` is the logical receive.
struct Reception {
  Nanos time = 0;
  Nanos until_complete = 0;
  std::uint64_t sender = 0;  ///< a thread
  std::int64_t tag = 0;
  std::uint64_t bytes = 0;
  std::uint64_t lane = 0;
};

struct ThreadFacts {
  Nanos last_state = 0;
  bool has_states = false;
  /// The rest is known only of a trace that Parallax exported.
  std::uint16_t flags = 0;  ///< extrae::ThreadFlags
  Fate fate = Fate::ended;
  Span life{0, kMaxTime};
};

/// Each Spill has a stream for each thread, but `collectives` has one for each task.
struct Records {
  Records(const Header& header, const Path& scratch_folder);

  Spill<StateRow> states;
  Spill<EventRow> events;
  Spill<Communication> sent;
  Spill<Reception> received;
  Spill<CollectiveRow> collectives;
  std::vector<ThreadFacts> threads;
  Extent extent;
  std::uint64_t flags = 0;  ///< those of all threads together
  /// If the file is cut short, its last line.
  std::optional<std::uint64_t> cut_at;
};

/// `share` is how much of the progress bar this pass fills.
void read_records(TextSource& source, const Header& header, EventTable& table, Records& records,
                  Oddities& oddities, Progress& progress, double share);

}  // namespace parallax::import::paraver
