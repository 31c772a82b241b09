#include "analysis/openmp/losses.h"

namespace parallax::openmp {

Loss& Loss::operator+=(const Loss& other) {
  saved.insert(saved.end(), other.saved.begin(), other.saved.end());
  for (const auto& [cell, amount] : other.by_cell) by_cell[cell] += amount;
  for (const auto count : {&Loss::passes, &Loss::chunks, &Loss::tasks, &Loss::locks})
    this->*count += other.*count;
  for (const auto part : {&Loss::time, &Loss::useful, &Loss::locking}) this->*part += other.*part;
  threads = std::max(threads, other.threads);
  // Ties go to the lowest thread, so that the order of the workers cannot show.
  if (std::pair(other.work.saved, ~other.work.busiest) > std::pair(work.saved, ~work.busiest))
    work = other.work;
  return *this;
}

}  // namespace parallax::openmp
