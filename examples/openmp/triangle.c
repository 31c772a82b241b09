/* Row i of a triangular matrix costs i. A static schedule gives the last thread the longest rows.
   The cure deals the rows out in turn. */
#include <omp.h>

#include "../twin.h"

enum { kRows = 200, kSteps = 20 };

int main(int argc, char** argv) {
  const int block = is_cured(argc, argv) ? 1 : kRows / omp_get_max_threads();
  for (int step = 0; step < kSteps; ++step) {
#pragma omp parallel for schedule(static, block) /* reported */
    for (int row = 0; row < kRows; ++row) compute(row * 1e-3);
  }
}
