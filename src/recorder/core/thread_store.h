// Owns a thread's live buffer, and moves its content to disk.
#pragma once

#include "format/skipped.h"
#include "recorder/core/clock.h"
#include "recorder/core/process.h"
#include "recorder/core/running_totals.h"

namespace parallax::recorder {

class ThreadProbe;

class ThreadStore {
 public:
  /// Maps the buffer to a file if that is safe. Chunks that are not to be kept are only counted.
  ThreadStore(RecordedProcess& process, std::uint32_t thread, Nanos begin);
  ThreadStore(const ThreadStore&) = delete;
  ~ThreadStore();

  format::LiveBuffer& buffer() { return *buffer_; }
  format::SampleBuffer& samples() { return *reinterpret_cast<format::SampleBuffer*>(buffer_ + 1); }
  ThreadProbe& probe() { return *probe_; }
  bool survives_a_kill() const { return mapped_; }

  /// Writes `rows` as a chunk, adds them to the totals and empties the buffer. Only the buffer's
  /// own thread calls this; any thread may call the rest.
  void retire(const format::LiveView& rows);
  /// The times of the last row that was retired.
  Span last_row() const {
    return chunk_.rows() == 0 ? Span{} : Span{chunk_.begin.back(), chunk_.end.back()};
  }
  /// Takes the page faults of the first full chunk now, and not in the program's first loop. The
  /// buffer must be empty.
  void warm_up();
  /// Measures the rate of ticks anew, for the rows that a kill would leave in the buffer.
  void refresh_rate();
  /// Copies an unmapped buffer to disk.
  void save();
  /// Appends the thread's state to the process's file, for readers that cannot see the buffer.
  void append_state();
  /// Writes what is left. Later rows are ignored.
  void close();
  /// Like `close`, but only marks a mapped buffer as ended and leaves it to the reader.
  void abandon();
  /// Like `close`, but leaves nothing on disk.
  void discard();

 private:
  std::string leftover_path(std::string_view suffix) const;
  void append_chunk(const format::Frame& chunk);
  void remove_leftovers();
  void set_fate(format::Fate fate);
  std::vector<format::Frame> snapshot(format::Fate fate);

  ProcessFile& file_;
  std::uint32_t thread_;
  const KeptTime& kept_;
  format::LiveBuffer* buffer_ = nullptr;
  bool mapped_ = false;
  std::unique_ptr<ThreadProbe> probe_;

  std::mutex mutex_;
  bool closed_ = false;
  std::optional<OutputFile> tail_;
  std::uint64_t saves_ = 0;
  format::ColumnWriter columns_;
  CallChunk chunk_;
  std::vector<format::OpUse> uses_;
  RunningTotals totals_;
  format::SkippedCounts skipped_;
};

}  // namespace parallax::recorder
