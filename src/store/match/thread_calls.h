// One thread's MPI calls, one after the other, each with what happened since the one before.
#pragma once

#include "store/match/slice_reader.h"

namespace parallax::match {

constexpr RegionId kNoRegion = ~RegionId{0};

/// Up to `most` bytes from `items[first]` on. GCC drops a call that does nothing else, unless it is
/// inlined.
template <class Item>
[[gnu::always_inline]] inline void prefetch_items(const std::vector<Item>& items, std::size_t first,
                                                  std::size_t most) {
  constexpr std::size_t kCacheLine = 64;
  const auto bytes = std::as_bytes(std::span(items).subspan(first));
  for (std::size_t at = 0; at < std::min(bytes.size(), most); at += kCacheLine) {
    __builtin_prefetch(&bytes[at]);
  }
}

/// Failed polls, and MPI calls that only ask or set something locally, are not calls here: they
/// are part of the gap before the next call.
struct Call {
  Span span;
  Nanos gap = 0;             ///< since the previous call; what the next three leave of it is work
  Nanos polling = 0;         ///< failed polls, and the loop around them if it does nothing else
  Nanos library = 0;         ///< local MPI calls
  Nanos overhead = 0;        ///< the recorder's own time, and the like
  std::uint32_t thread = 0;  ///< an index into Run::threads
  RegionId region = kNoRegion;  ///< kNoRegion marks the end of a master thread
  SiteId site = kUnknownSite;
  RegionId caller = kNoRegion;   ///< the innermost open region
  RegionId busiest = kNoRegion;  ///< the region with the longest stretch of work in the gap
  bool unfinished = false;       ///< it never returned; its span is empty

  Nanos work() const { return gap - polling - library - overhead; }
};

/// The part of the rank's life in which no call is missing, but for those that --start counted.
/// After a hole nobody knows which receive belongs to which send.
Span intact_span(const Run& run, Rank rank);

bool may_call(const Thread& thread);

class CallFeed;
class FedCalls;

class ThreadCalls {
 public:
  /// Reads the calls that begin before `horizon`.
  ThreadCalls(const Run& run, std::uint32_t thread, Nanos horizon, SliceReader& reader);
  /// Takes them from another worker instead, up to the rank's first hole.
  void feed_from(CallFeed& feed);

  /// Moves to the next call. Returns false after the last.
  bool next();
  const Call& call() const { return call_; }
  std::span<const Part> parts() const { return parts_; }
  /// About a dozen calls.
  [[gnu::always_inline]] void prefetch_rows() const {
    prefetch_items(slice_.begin, row_, 192);
    prefetch_items(slice_.end, row_, 192);
    prefetch_items(slice_.op, row_, 128);
    prefetch_items(slice_.ops, 0, 320);
    prefetch_items(slice_.parts, 0, 512);
  }

 private:
  bool has_row() { return row_ < slice_.rows() || load(); }
  bool load();
  void pass_time(Nanos until);
  void fold_polls(Span span, std::uint64_t count, Nanos inside);
  void fold_call(const Op& op, Span span);
  Nanos read_nested(const Op& enter);
  bool yield(RegionId region, SiteId site, Span span);
  bool finish();

  const Run* run_;
  const Thread* thread_;
  SliceReader* reader_;
  Nanos horizon_;
  Nanos time_;
  Nanos longest_stretch_ = 0;
  Nanos last_poll_end_ = -kMaxTime;
  std::size_t chunk_ = 0;
  std::size_t row_ = 0;
  std::size_t polls_ = 0;
  bool started_ = false;
  bool ended_ = false;
  Call call_;
  std::span<const Part> parts_;
  CallChunk slice_;
  std::vector<RegionId> open_;
  std::vector<Part> gathered_;
  std::shared_ptr<FedCalls> fed_;
  SliceReader::Bookmark bookmark_;
};

/// Where one walk gets all its calls.
class CallSource {
 public:
  explicit CallSource(const Run& run);

  ThreadCalls open(std::uint32_t thread, Nanos horizon);

 private:
  const Run& run_;
  SliceReader slices_;
  std::shared_ptr<CallFeed> feed_;
};

/// The entries into and exits from the calls of a rank's threads, in time order.
class RankCalls {
 public:
  RankCalls(const Run& run, Rank rank, CallSource& source);
  RankCalls(RankCalls&&) = default;

  bool done() const { return current_ == nullptr; }
  /// The next event is this call's exit, not its entry.
  bool inside() const { return current_->inside; }
  const Call& call() const { return current_->calls.call(); }
  std::span<const Part> parts() const { return current_->calls.parts(); }
  Nanos time() const { return current_->time(); }

  /// The second needs what the first has fetched.
  [[gnu::always_inline]] void prefetch_state() const {
    prefetch_items(threads_, 0, sizeof(Cursor));
  }
  [[gnu::always_inline]] void prefetch_rows() const {
    if (!done()) current_->calls.prefetch_rows();
  }

  void advance() {
    Cursor& cursor = *current_;
    cursor.inside = !cursor.inside;
    if (!cursor.inside && !cursor.calls.next()) drop_current();
    if (threaded_) choose();
  }

 private:
  struct Cursor {
    ThreadCalls calls;
    bool inside = false;
    Nanos time() const { return inside ? calls.call().span.end : calls.call().span.begin; }
  };
  void drop_current();
  void choose();

  std::vector<Cursor> threads_;
  Cursor* current_ = nullptr;
  bool threaded_ = false;
};

}  // namespace parallax::match
