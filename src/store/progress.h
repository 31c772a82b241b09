// A progress bar on standard error, shown only on a terminal and only for slow work.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

namespace parallax {

class Progress {
 public:
  explicit Progress(std::string label);
  ~Progress();

  /// `fraction` is from 0 to 1. May be called from any thread, up to thousands of times a second.
  void show(double fraction);

 private:
  std::string label_;
  bool on_terminal_;
  bool drawn_ = false;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace parallax
