/* The inner loop is the parallel one, so a team is started for a microsecond of work.
   The cure moves the directive to the outer loop. */
#include "../twin.h"

enum { kRows = 100000, kColumns = 4 };

int main(int argc, char** argv) {
  if (is_cured(argc, argv)) {
#pragma omp parallel for
    for (int row = 0; row < kRows; ++row) {
      for (int column = 0; column < kColumns; ++column) compute(2e-4);
    }
    return 0;
  }
  for (int row = 0; row < kRows; ++row) {
#pragma omp parallel for /* reported */
    for (int column = 0; column < kColumns; ++column) compute(2e-4);
  }
}
