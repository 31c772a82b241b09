// How the selected ranks and threads are numbered in the trace, and who is in which communicator.
#pragma once

#include <map>
#include <set>

#include "export/output.h"
#include "export/selection.h"

namespace parallax::exporting::paraver {

/// A thread of the trace.
struct Object {
  const Thread* thread = nullptr;  ///< null for a rank that was not recorded
  Rank rank = 0;
  std::uint32_t program = 0;  ///< this and `task` count from 0
  Rank task = 0;
  std::string address;  ///< "CPU:APPLICATION:TASK:THREAD", as records have it
};

class Layout {
 public:
  explicit Layout(const Selection& selection);

  const std::vector<Object>& objects() const { return objects_; }
  /// An index into `objects`; nothing if that thread is not in the trace.
  std::optional<std::uint32_t> find(std::int64_t rank, std::int64_t thread = 0) const;
  /// The time of the run that is 0 in the trace. As in Paraver's own cuts, a part starts at 0.
  Nanos origin() const { return origin_; }

  void add_member(const Object& object, std::uint64_t communicator) {
    programs_[object.program].communicators[communicator].insert(object.task);
  }

  /// The first line, and the communicators.
  void write_header(Nanos length, std::string& out) const;
  void write_row_file(const Path& path) const;

 private:
  struct Program {
    std::string name;
    std::vector<Rank> ranks;
    std::map<std::uint64_t, std::set<Rank>> communicators;
  };
  struct Node {
    std::size_t number = 0;  ///< from 1
    std::uint32_t threads = 0;
    std::uint32_t last_cpu = 0;
  };

  std::uint32_t threads_of(Rank rank) const;
  void number_nodes();

  const Selection& selection_;
  Nanos origin_;
  std::vector<Program> programs_;
  std::map<std::string, Node> nodes_;  ///< empty unless every host is known
  std::vector<Object> objects_;
  std::vector<std::uint32_t> first_objects_;  ///< by position in the selection
};

}  // namespace parallax::exporting::paraver
