/* Each step updates the cells in parallel, but one thread prepares them all.
   The cure shares the preparing too. */
#include "../twin.h"

enum { kCells = 100, kSteps = 20 };

int main(int argc, char** argv) {
  const int cured = is_cured(argc, argv);
  for (int step = 0; step < kSteps; ++step) {
    for (int cell = 0; cell < kCells && !cured; ++cell) compute(0.1); /* reported */
#pragma omp parallel for
    for (int cell = 0; cell < kCells; ++cell) compute(cured ? 0.2 : 0.1);
  }
}
