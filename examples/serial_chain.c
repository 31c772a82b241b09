/* A running sum. Each rank waits for the sum so far before it works out its own term, though the
   term does not need it. The cure computes first. */
#include "example.h"

enum { kSteps = 30 };

int main(int argc, char** argv) {
  start(&argc, &argv);
  MPI_Comm world = MPI_COMM_WORLD;
  for (int step = 0; step < kSteps; ++step) {
    double sum = 0;
    if (cured) compute(10);
    if (rank > 0) {
      MPI_Recv(&sum, 1, MPI_DOUBLE, rank - 1, 0, world, MPI_STATUS_IGNORE); /* reported */
    }
    if (!cured) compute(10);
    sum += rank;
    if (rank + 1 < ranks) MPI_Send(&sum, 1, MPI_DOUBLE, rank + 1, 0, world);
    MPI_Bcast(&sum, 1, MPI_DOUBLE, ranks - 1, world);
  }
  return MPI_Finalize();
}
