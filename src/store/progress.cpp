#include "store/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include "store/words.h"

namespace parallax {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Progress::Progress(std::string label)
    : label_(std::move(label)),
      on_terminal_(::isatty(STDERR_FILENO) != 0),
      next_draw_(Clock::now() + 300ms) {}

Progress::~Progress() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

void Progress::show(double fraction) {
  if (!on_terminal_) return;
  const std::lock_guard lock(mutex_);
  if (Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + 100ms;
  drawn_ = true;
  const int percent = static_cast<int>(100 * std::clamp(fraction, 0.0, 1.0));
  const std::string line = fmt::format("\r{:.44} [{:<25}] {:3}%", printable(label_),
                                       std::string(percent / 4, '#'), percent);
  std::fputs(line.c_str(), stderr);
}

}  // namespace parallax
