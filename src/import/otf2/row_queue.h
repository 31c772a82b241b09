// Holds a thread's rows back while an earlier one lacks something that only a later event tells.
#pragma once

#include <deque>

#include "store/thread_writer.h"

namespace parallax::import::otf2 {

class RowQueue {
 public:
  /// Numbers the rows that were held.
  using Ticket = std::uint64_t;

  struct Row {
    Form form = Form::call;
    bool is_hole = false;
    RegionId region = 0;
    SiteId site = kUnknownSite;
    Span span;
    std::uint64_t polls = 0;
    Nanos inside = 0;
  };
  struct Held : Row {
    std::vector<Part> parts;
    std::uint32_t questions = 0;
  };

  explicit RowQueue(ThreadWriter& writer) : writer_(writer) {}

  /// The row waits until `answered` has been called for each of its `questions`. A collective
  /// part that still has no communicator when the row is written is left out.
  void add(const Row& row, std::span<const Part> parts = {}, std::uint32_t questions = 0) {
    if (questions == 0 && held_.empty()) return write(row, parts);
    hold(row, parts, questions);
  }

  Ticket next_ticket() const { return first_ + held_.size(); }
  /// Null if the row could not wait any longer.
  Held* find(Ticket ticket);
  void answered(Held& row);
  void flush();

 private:
  void hold(const Row& row, std::span<const Part> parts, std::uint32_t questions);
  void write(const Row& row, std::span<const Part> parts);
  void write_first();

  ThreadWriter& writer_;
  std::deque<Held> held_;
  Ticket first_ = 0;
};

}  // namespace parallax::import::otf2
