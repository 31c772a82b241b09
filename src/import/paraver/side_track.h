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

  [[gnu::always_inline]] const Row& add(const Row& row) {
    if (next_ == rows_.end()) make_room();
    return *next_++ = row;
  }

  void flush() {
    thread_local format::ColumnWriter columns;
    rows_.erase(next_, rows_.end());
    if (!rows_.empty()) writer_.add(format::encode_rows(rows_, thread_, columns));
    next_ = rows_.begin();
  }

 private:
  [[gnu::noinline]] void make_room() {
    const std::size_t count = rows_.size();
    if (count >= RunWriter::kUsualChunkRows) return flush();
    rows_.resize(std::max<std::size_t>(64, 4 * count));
    next_ = rows_.begin() + count;
  }

  RunWriter& writer_;
  std::uint32_t thread_;
  std::vector<Row> rows_;
  typename std::vector<Row>::iterator next_ = rows_.begin();
};

}  // namespace parallax::import::paraver
