// Hands batches from the thread that makes them to the thread that reads them.
#pragma once

#include <condition_variable>
#include <mutex>

#include "store/match/steps.h"

namespace parallax::match {

/// Each side stays on its own thread, and so keeps its working set in one core's cache.
class Relay {
 public:
  /// The batch to fill next. Null if the reader has given up.
  Batch* to_fill() {
    std::unique_lock lock(mutex_);
    // Waking a thread is slow, so whoever had to wait goes on only with half a ring in hand.
    if (filled_ - read_ == kSize)
      changed_.wait(lock, [&] { return closed_ || filled_ - read_ <= kSize / 2; });
    return closed_ ? nullptr : &ring_[filled_ % kSize];
  }
  void filled() { advance(filled_); }

  /// The batch to read next. Null after the last.
  const Batch* to_read() {
    std::unique_lock lock(mutex_);
    if (filled_ == read_)
      changed_.wait(lock, [&] { return closed_ || filled_ - read_ >= kSize / 2; });
    return filled_ == read_ ? nullptr : &ring_[read_ % kSize];
  }
  void read() { advance(read_); }

  /// Either side has ended, or failed.
  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  static constexpr std::size_t kSize = 16;

  void advance(std::size_t& count) {
    const std::lock_guard lock(mutex_);
    ++count;
    if (filled_ - read_ == kSize / 2) changed_.notify_all();
  }

  std::array<Batch, kSize> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t filled_ = 0;
  std::size_t read_ = 0;
  bool closed_ = false;
};

}  // namespace parallax::match
