// The values that a program reported under a name, such as TAU's user events.
#pragma once

#include "store/run.h"

namespace parallax {

struct UserEvent {
  std::string name;
  std::uint64_t count = 0;
  double least = 0;
  double mean = 0;
  double most = 0;
  double deviation = 0;
  double sum = 0;
};

/// Over all threads, in the order of their names.
std::vector<UserEvent> sum_user_events(const Run& run);

}  // namespace parallax
