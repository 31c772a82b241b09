/* Row i of a triangular matrix costs i. In blocks, the last rank gets the longest rows.
   The cure deals the rows out in turn. */
#include "example.h"

enum { kRows = 1000, kSteps = 40 };

int main(int argc, char** argv) {
  start(&argc, &argv);
  for (int step = 0; step < kSteps; ++step) {
    double cost = 0, all;
    for (int row = 0; row < kRows; ++row) {
      const int owner = cured ? row % ranks : row * ranks / kRows;
      if (owner == rank) cost += row * 4e-5;
    }
    compute(cost);                                                      /* sampled */
    MPI_Allreduce(&cost, &all, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* reported */
  }
  return MPI_Finalize();
}
