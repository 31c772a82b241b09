/* A sweep through a grid that is split into strips: each block needs the edge of the block to its
   left. With two blocks to a strip, the pipeline spends its time filling and draining.
   The cure cuts the strips into many blocks. */
#include "example.h"

enum { kRows = 64, kSweeps = 20 };

int main(int argc, char** argv) {
  start(&argc, &argv);
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  const int rows = cured ? 1 : kRows / 2;
  float edge[kRows] = {0};
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (float* block = edge; block < edge + kRows; block += rows) {
      MPI_Recv(block, rows, MPI_FLOAT, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* reported */
      compute(0.3 * rows);
      MPI_Send(block, rows, MPI_FLOAT, right, 0, MPI_COMM_WORLD);
    }
    MPI_Allreduce(MPI_IN_PLACE, edge, 1, MPI_FLOAT, MPI_MAX, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
