// Cuts one thread's rows into chunks.
#pragma once

#include "format/op_dictionary.h"
#include "store/run.h"

namespace parallax {

class RunWriter;

/// Used by one thread at a time. Calls come in time order; one that starts before the previous one
/// ended is moved up to that end, and counted in `moved_rows`.
class ThreadWriter {
 public:
  ThreadWriter(RunWriter& run, const format::ThreadRecord& thread, std::uint32_t chunk_rows);

  void call(RegionId region, SiteId site, Span span, std::span<const Part> parts = {});
  void polls(RegionId region, SiteId site, Span span, std::uint64_t count, Nanos inside,
             std::span<const Part> parts = {});
  void enter(RegionId region, SiteId site, Nanos time, std::span<const Part> parts = {});
  /// Closes the innermost open region. Does nothing if none is open.
  void leave(Nanos time, std::span<const Part> parts = {});
  /// Leaves a hole in the timeline: nothing is known of `hole`.
  void skip(Span hole);
  std::size_t depth() const { return open_.size(); }
  Nanos time() const { return time_; }
  std::uint64_t moved_rows() const { return moved_rows_; }

  void add(const StateRow& row) { add_to(states_, row); }
  void add(const ValueRow& row) { add_to(values_, row); }
  void add(const MessageRow& row) { add_to(messages_, row); }
  void add(const ProfileChunk& chunk);
  void add(const SampleChunk& chunk);

  /// Tell it of MPI_Init and MPI_Finalize, which set the default window. Other roles are ignored.
  void note_milestone(MpiRole role, Span span);
  /// What `end` will write.
  format::ThreadStateRecord& state() { return state_; }

  /// Closes the regions still open, writes everything and frees the buffers.
  void end(Nanos time);

 private:
  void add_row(Op op, Span span, std::span<const Part> parts);
  void flush_if_full();
  void flush_calls();

  template <class Row>
  void add_to(std::vector<Row>& rows, const Row& row) {
    rows.push_back(row);
    if (rows.size() >= chunk_rows_) flush(rows);
  }
  template <class Row>
  void flush(std::vector<Row>& rows);

  RunWriter& run_;
  std::uint32_t chunk_rows_;
  Nanos time_;
  std::uint64_t moved_rows_ = 0;
  format::ThreadStateRecord state_;
  CallChunk chunk_;
  std::unique_ptr<format::OpDictionary> dictionary_;
  std::vector<CallChunk::OpenRegion> open_;
  std::vector<StateRow> states_;
  std::vector<ValueRow> values_;
  std::vector<MessageRow> messages_;
};

}  // namespace parallax
