/* Threads work out each contribution inside the critical section that adds it to the total.
   The cure works it out before entering. */
#include "../twin.h"

enum { kItems = 2000 };

static double contribution(int item) {
  compute(0.2);
  return item;
}

int main(int argc, char** argv) {
  const int cured = is_cured(argc, argv);
  double total = 0;
#pragma omp parallel for
  for (int item = 0; item < kItems; ++item) {
    const double ready = cured ? contribution(item) : 0;
#pragma omp critical /* reported */
    total += cured ? ready : contribution(item);
  }
  return total == 0;
}
