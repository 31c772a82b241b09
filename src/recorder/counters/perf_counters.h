// One thread's counters of perf_event.
#pragma once

#include <span>

#include "format/sample_buffer.h"
#include "recorder/core/process.h"

struct perf_event_mmap_page;

namespace parallax::recorder {

using Counts = std::array<std::uint64_t, format::SampleBuffer::kMaxCounters>;

class PerfCounters {
 public:
  explicit PerfCounters(RecordedProcess& process) : process_(process) {}
  PerfCounters(const PerfCounters&) = delete;

  /// For the calling thread. The totals go on from those of the threads before it.
  void open();
  void close();
  void tell_of_losses() const;

  std::size_t size() const { return counters_.size(); }
  const format::EventType& type(std::size_t index) const { return counters_[index].type; }
  /// Whether it has counted all along. Once it has not, it is not read again.
  bool is_whole(std::size_t index) const { return counters_[index].is_whole; }
  /// Only on the counters' own thread, where a signal handler may call it.
  const Counts& read();

 private:
  struct Counter {
    format::EventType type;
    std::size_t event = 0;
    perf_event_mmap_page* page = nullptr;
    int descriptor = -1;  ///< only if there is no page
    std::uint64_t id = 0;
    std::uint64_t start = 0;
    bool is_whole = true;

    int open(std::size_t event_number, const RecordedProcess& process);
    bool has_descriptor() const;
    std::optional<std::uint64_t> read() const;
    void close();
  };

  void choose();

  RecordedProcess& process_;
  bool has_chosen_ = false;
  std::vector<Counter> counters_;
  Counts totals_{};
};

}  // namespace parallax::recorder
