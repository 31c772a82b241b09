// Gathers the events of Extrae's samples into stacks.
#pragma once

#include "foreign/extrae.h"
#include "import/paraver/event_table.h"

namespace parallax::import::paraver {

class ThreadSamples {
 public:
  ThreadSamples(const EventTable& table, RunWriter& writer, ThreadWriter& out)
      : table_(table), writer_(writer), out_(out) {}

  /// Takes any event, in time order.
  void see(const ValueRow& event) {
    if (event.type - extrae::kSampled < 2 * extrae::kSampledLevels) add(event);
  }
  void finish();

 private:
  /// The values that name a frame's function and line. 0 stands for "none".
  using Level = std::pair<std::uint64_t, std::uint64_t>;

  void add(const ValueRow& event);
  void end_sample();
  SiteId site_of(std::size_t depth);
  void flush();

  const EventTable& table_;
  RunWriter& writer_;
  ThreadWriter& out_;
  Nanos time_ = 0;
  Nanos period_ = 0;
  std::vector<Level> levels_;  ///< of the sample at `time_`, innermost first
  SampleChunk chunk_;
  std::map<std::pair<std::size_t, Level>, SiteId> sites_;
  std::map<std::pair<std::uint32_t, SiteId>, std::uint32_t> frames_;
};

}  // namespace parallax::import::paraver
