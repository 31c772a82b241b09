// One function's steps for all its objects, packed into a nameless file.
#pragma once

#include <cstring>
#include <mutex>
#include <utility>

#include "store/scratch_file.h"
#include "table/engine/steps.h"

namespace parallax::table {

class StepFile {
 public:
  class Playback;
  static constexpr std::size_t kStepsPerMark = 1024;

  /// All steps reach to `end`.
  StepFile(const Path& folder, std::size_t objects, Nanos end)
      : file_(folder), streams_(objects), end_(end) {}

  /// Objects may be added side by side.
  void add(std::size_t object, Cursor& cursor);
  void finish() { file_.flush(); }

  Nanos end() const { return end_; }
  /// The end of one in every `kStepsPerMark` steps, which shows where they are dense.
  std::span<const Nanos> marks(std::size_t object) const { return streams_[object].marks; }
  /// Roughly, and of all objects.
  std::size_t steps_within(Span span) const;
  /// Steps that end before `from` may be unknown.
  CursorPtr open(std::size_t object, Nanos from) const;

 private:
  /// A step is a byte with two counts, each from 1 to 8: that many low bytes of its length, and
  /// that many high bytes of its value. Round values have few.
  static constexpr std::size_t kLongestStep = 17;

  struct Extent {
    std::uint64_t offset = 0;
    std::size_t size = 0;
    Nanos begin = 0;  ///< of its first step
  };
  struct Stream {
    std::vector<Extent> extents;
    std::vector<Nanos> marks;
  };

  std::mutex mutex_;
  ScratchFile file_;
  std::vector<Stream> streams_;  ///< by object
  Nanos end_;
};

/// Stands on one of an object's steps, and at first on an unknown one that ends before `from`, or
/// at 0.
class StepFile::Playback {
 public:
  Playback(const StepFile& file, std::size_t object, Nanos from = 0);

  const Step& step() const { return step_; }
  /// Returns false, and stays, if this is the last.
  bool advance() {
    bool is_first = true;
    return advance_while([&is_first](Step) { return std::exchange(is_first, false); },
                         [](Nanos, Step) {});
  }
  /// Advances for as long as `goes_on(step)`, and calls `visit(the end that it has passed, step)`.
  /// Returns false if it would pass the last.
  template <class GoesOn, class Visit>
  [[gnu::always_inline]] bool advance_while(GoesOn goes_on, Visit visit) {
    // Copies stay in registers, whatever `visit` writes.
    Step step = step_;
    const unsigned char* next = next_;
    const unsigned char* whole = whole_;
    while (goes_on(step)) {
      if (next >= whole) [[unlikely]] {
        step_ = step;
        next_ = next;
        if (!refill()) return false;
        next = next_;
        whole = whole_;
      }
      const unsigned time_bytes = *next & 15U;
      const unsigned value_bytes = *next >> 4U;
      const Nanos passed = step.end;
      step.end += static_cast<Nanos>(read(next + 1, time_bytes));
      step.value = std::bit_cast<double>(read(next + 1 + time_bytes, 8) << (64 - 8 * value_bytes));
      next += 1 + time_bytes + value_bytes;
      visit(passed, step);
    }
    step_ = step;
    next_ = next;
    return true;
  }
  /// For one of many that take turns.
  void prefetch() const { __builtin_prefetch(next_); }

 private:
  static std::uint64_t read(const unsigned char* bytes, unsigned count) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word & ~std::uint64_t{0} >> (64 - 8 * count);
  }
  bool refill();

  Step step_;
  const unsigned char* next_ = nullptr;
  const unsigned char* whole_ = nullptr;  ///< steps that begin before it are loaded in full
  const StepFile& file_;
  std::span<const Extent> extents_;
  std::size_t offset_ = 0;  ///< of the loaded bytes in the first extent
  std::vector<unsigned char> bytes_;
};

}  // namespace parallax::table
