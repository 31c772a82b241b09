// Keeps one thread's states, events or communications as the trace has them.
#pragma once

#include "store/run_writer.h"

namespace parallax::import::paraver {

/// Unlike a ThreadWriter's, its chunks stay large however many threads there are: nothing reads
/// the side tracks of all threads at once.
template <class Row>
class SideTrack {
 public:
  SideTrack(RunWriter& writer, std::uint32_t thread) : writer_(writer), thread_(thread) {}

  void add(const Row& row) {
    constexpr std::size_t kChunkRows = 16384;
    rows_.push_back(row);
    if (rows_.size() == kChunkRows) flush();
  }

  void flush() {
    thread_local format::ColumnWriter columns;
    if (!rows_.empty()) writer_.add(format::encode_table(rows_, thread_, columns));
    rows_.clear();
  }

 private:
  RunWriter& writer_;
  std::uint32_t thread_;
  std::vector<Row> rows_;
};

}  // namespace parallax::import::paraver
