/* The inner loop is the parallel one, so a team is started for a few numbers at a time.
   The cure moves the directive to the outer loop. */
#include "../twin.h"

enum { kRows = 1000, kColumns = 32, kSteps = 200 };

double field[kRows][kColumns];

int main(int argc, char** argv) {
  const int cured = is_cured(argc, argv);
  for (int step = 0; step < kSteps; ++step) {
    if (cured) {
#pragma omp parallel for
      for (int row = 0; row < kRows; ++row) {
        for (int column = 0; column < kColumns; ++column) field[row][column] += step;
      }
      continue;
    }
    for (int row = 0; row < kRows; ++row) {
#pragma omp parallel for /* reported */
      for (int column = 0; column < kColumns; ++column) field[row][column] += step;
    }
  }
}
