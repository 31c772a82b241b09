/* Each rank sends its whole field to a neighbour that needs only the first row.
   The cure sends that row. */
#include "example.h"

enum { kRow = 512, kRows = 4096, kSteps = 50 };

int main(int argc, char** argv) {
  static double field[kRows * kRow], halo[kRows * kRow];
  for (int cell = 0; cell < kRows * kRow; ++cell) field[cell] = halo[cell] = cell;
  start(&argc, &argv);
  const int to = (rank + 1) % ranks, from = (rank + ranks - 1) % ranks;
  const int count = cured ? kRow : kRows * kRow;
  for (int step = 0; step < kSteps; ++step) {
    compute(4);
    MPI_Sendrecv(field, count, MPI_DOUBLE, to, 0, halo, count, MPI_DOUBLE, from, 0, /* reported */
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
