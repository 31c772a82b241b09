// Keeps one thread's states, events or communications as the trace has them.
#pragma once

#include "format/table_codec.h"
#include "store/run_writer.h"

namespace parallax::import::paraver {

/// Unlike a ThreadWriter's, its chunks stay large however many threads there are: nothing reads
/// the side tracks of all threads at once.
template <class Row>
class SideTrack {
 public:
  SideTrack(RunWriter& writer, std::uint32_t thread) : writer_(writer), thread_(thread) {}

  [[gnu::always_inline]] void add(const Row& row) {
    if (count_ == rows_.size()) make_room();
    rows_[count_++] = row;
  }

  void flush() {
    thread_local format::ColumnWriter columns;
    rows_.resize(count_);
    if (count_ != 0) writer_.add(format::encode_rows(rows_, thread_, columns));
    count_ = 0;
  }

 private:
  [[gnu::noinline]] void make_room() {
    constexpr std::size_t kChunkRows = 16384;
    count_ >= kChunkRows ? flush() : rows_.resize(std::max<std::size_t>(64, 4 * count_));
  }

  RunWriter& writer_;
  std::uint32_t thread_;
  std::vector<Row> rows_;
  std::size_t count_ = 0;
};

}  // namespace parallax::import::paraver
