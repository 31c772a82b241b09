// One thread's samples and counter readings, from the signal handler to the process's file.
// The handler only fills a buffer of fixed size. That is written out where the thread enters the
// recorder anyway, and at its end.
#pragma once

#include "format/profile_chunk.h"
#include "recorder/counters/readings.h"
#include "recorder/sampling/sample_table.h"
#include "recorder/sampling/sample_timer.h"
#include "recorder/sampling/unwinder.h"

namespace parallax::recorder {

class ThreadLog;

class ThreadProbe {
 public:
  ThreadProbe(RecordedProcess& process, std::uint32_t thread, format::SampleBuffer& buffer);

  // For the thread itself. These two must be shielded.
  void start(ThreadLog& log);
  void stop();

  /// A burst of the activity `ended` is over. Returns for how long no edge needs to be read.
  Nanos read_at_edge(Activity ended) noexcept;
  /// Reads and writes all counters, whether the timeline is kept or not.
  enum class Milestone { init, pause, finalize };
  void read_at(Milestone milestone) noexcept;
  /// Returns how soon an edge should be read.
  Nanos add_file_time(Span span) noexcept;
  void add_value(std::string_view name, double value) noexcept;
  bool should_write() const { return timed_.is_half_full() || readings_.is_half_full(); }
  /// A reading in the middle of such a call would come before the call's time is known.
  std::atomic<bool> is_in_file_call = false;

  // For any thread, if it is shielded.
  void write(format::ColumnWriter& columns);
  /// What has not been written, for a leftover file.
  std::vector<format::Frame> snapshot(format::ColumnWriter& columns);
  /// Writes what is left. Later samples are ignored.
  void close(format::ColumnWriter& columns);

 private:
  class Turn;

  void take_sample(const ucontext_t& context);
  bool keeps(Nanos time) const;
  void tell_why_unsampled(const char* reason);
  void write_timeline(format::ColumnWriter& columns);
  format::Frame encode(const format::SampleBuffer::Table& table, format::ColumnWriter& columns);
  void keep_sums(const std::vector<ValueRow>& rows);
  void write_totals();

  RecordedProcess& process_;
  std::uint32_t thread_;
  format::SampleBuffer& buffer_;
  ThreadLog* log_ = nullptr;
  /// Held while the buffer is used. The signal handler never waits for it.
  std::atomic<bool> is_taken_ = false;
  bool is_running_ = false;
  bool is_closed_ = false;
  bool is_over_budget_ = false;
  bool has_too_many_names_ = false;
  const char* reason_told_ = nullptr;

  Readings readings_;
  std::optional<Counts> useful_until_finalize_;
  struct NamedValue {
    std::uint64_t type;
    EventSummary unkept;
  };
  std::map<std::string, NamedValue, std::less<>> values_;

  SampleTimer timer_;
  Nanos period_ = 0;
  Nanos sampled_time_ = 0;  ///< of all the threads that have had this row
  Nanos sampled_until_ = 0;
  Nanos left_unsampled_ = 0;  ///< by the row's last thread: brief ones are sampled as one
  std::uint32_t sample_count_ = 0;
  Counts sampled_counts_{};
  std::uint64_t unloads_seen_ = 0;
  Unwinder unwinder_{buffer_};
  SampleTable timed_{buffer_.timed, false};
  SampleTable summed_{buffer_.summed, true};
};

}  // namespace parallax::recorder
