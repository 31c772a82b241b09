// The start of a .prv: its programs, tasks and threads, and the communicators that follow them.
#pragma once

#include <map>

#include "import/paraver/oddities.h"
#include "import/paraver/text_source.h"

namespace parallax::import::paraver {

/// Tasks and threads are numbered from 0 through the whole trace.
struct Header {
  static constexpr std::uint32_t kMaxThreads = 1 << 17;

  struct Program {
    std::uint32_t first_task = 0;
    std::uint32_t tasks = 0;
    bool has_subgroups = false;  ///< a communicator holds several of its tasks, but not all
  };
  struct Task {
    std::uint32_t program = 0;
    std::uint32_t first_thread = 0;
    std::uint32_t threads = 0;
    std::uint64_t node = 0;  ///< from 1; 0 if not known
  };
  struct Communicator {
    CommKey key = 0;
    /// Each member's task and its rank in the communicator, sorted.
    std::vector<std::pair<std::uint32_t, Rank>> members;

    std::optional<Rank> rank_of(std::uint32_t task) const;
  };

  Nanos unit = 1;  ///< of the times in the file
  Nanos end = 0;   ///< as claimed
  std::vector<Program> programs;
  std::vector<Task> tasks;
  std::vector<std::uint32_t> task_of;  ///< by thread
  /// The first are the programs' worlds.
  std::vector<Communicator> communicators;
  /// From a program and the number in the file to an index into `communicators`.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> communicator_numbers;

  std::uint32_t threads() const { return static_cast<std::uint32_t>(task_of.size()); }
  std::uint32_t program_of(std::uint32_t thread) const { return tasks[task_of[thread]].program; }
  /// The thread's number within its task.
  std::uint32_t number_of(std::uint32_t thread) const {
    return thread - tasks[task_of[thread]].first_thread;
  }
  Rank world_rank(std::uint32_t task) const {
    return static_cast<Rank>(task - programs[tasks[task].program].first_task);
  }
};

/// Leaves `source` at the first record.
Header read_header(TextSource& source, Tally& tally);

}  // namespace parallax::import::paraver
