// Walks one thread of a selection in time order. Writers pull, so they can merge several walks.
#pragma once

#include "export/loose_ends.h"
#include "store/chunk_reader.h"

namespace parallax::exporting {

struct Step {
  enum class Kind : std::uint8_t {
    call,
    polls,
    enter,
    leave,       ///< also says which region
    hole,        ///< nothing is known of its span
    unfinished,  ///< the call that the thread was last seen in; only leaves follow it
  };
  Kind kind = Kind::call;
  RegionId region = 0;
  SiteId site = kUnknownSite;
  Span span;
  std::span<const Part> parts;
  std::uint64_t polls = 0;  ///< for Kind::polls: how many, and the time inside them
  Nanos inside = 0;
};

/// Steps do not overlap, and are clipped to the window. Regions open at its start are entered
/// there, and every region is left by its end. Holds one chunk.
class CallWalk {
 public:
  /// With `loose_ends`, operations whose other half is not selected are cut off from it. Walks that
  /// one worker drives may share `reader`.
  CallWalk(const Selection& selection, const Thread& thread, ChunkReader& reader,
           const LooseEnds* loose_ends = nullptr);

  /// Null at the end. The step is valid until the next call.
  const Step* next();

 private:
  bool refill();
  void load_chunk();
  void queue_ending();
  void adopt_stack(const std::vector<CallChunk::OpenRegion>& open, Nanos time);
  void cut_parts();

  const Selection& selection_;
  const Thread& thread_;
  ChunkReader& reader_;
  const LooseEnds* loose_ends_;
  std::span<const LooseEnds::Cut> cuts_;
  std::uint64_t part_number_ = 0;
  std::size_t next_chunk_ = 0;
  std::size_t next_hole_ = 0;
  bool has_ended_ = false;
  CallChunk chunk_;
  std::size_t row_ = 0;
  std::size_t rows_ = 0;
  std::size_t next_polls_ = 0;
  std::vector<CallChunk::OpenRegion> stack_;
  std::vector<Step> queued_;
  std::size_t next_queued_ = 0;
  std::vector<Part> parts_;
  Step step_;
};

/// The rows of a side track that lie in the window, in time order. States are clipped to it.
/// For StateRow, ValueRow and MessageRow.
template <class Row>
class TableWalk {
 public:
  TableWalk(const Selection& selection, const Thread& thread, ChunkReader& reader);

  /// The next row, or null at the end. It is valid until `pop`.
  const Row* peek() { return next_ < ready_ || refill() ? &rows_[next_] : nullptr; }
  void pop() { ++next_; }

 private:
  bool refill();

  const Selection& selection_;
  const Thread& thread_;
  ChunkReader& reader_;
  std::vector<const ChunkRef*> unread_;  ///< the earliest last
  std::vector<Row> rows_;
  std::size_t next_ = 0;
  std::size_t ready_ = 0;  ///< no unread chunk has a row before these
};

}  // namespace parallax::exporting
