/* Heat spreading over a plate, by Jacobi iteration on strips of rows.
 *
 * It has a flaw for Parallax to find: each rank gets the same number of rows, but the rows near the
 * burner need a costly extra term, and all of those lie on the first ranks. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kRows = 512, kColumns = 512, kSteps = 1000 };
typedef double Row[kColumns];

static void exchange_edges(Row* plate, int rows, int above, int below) {
  MPI_Sendrecv(plate[1], kColumns, MPI_DOUBLE, above, 0, plate[rows + 1], kColumns, MPI_DOUBLE,
               below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(plate[rows], kColumns, MPI_DOUBLE, below, 1, plate[0], kColumns, MPI_DOUBLE, above,
               1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double relax(Row* old, Row* next, int first_row, int rows) {
  double change = 0;
  for (int i = 1; i <= rows; ++i) {
    const int near_burner = first_row + i <= kRows / 4;
    for (int j = 1; j < kColumns - 1; ++j) {
      next[i][j] = (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]) / 4;
      if (near_burner) next[i][j] += 0.01 * exp(-old[i][j]);
      change += fabs(next[i][j] - old[i][j]);
    }
  }
  return change;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first_row = kRows * rank / ranks;
  const int rows = kRows * (rank + 1) / ranks - first_row;
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int below = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  Row* plates[2] = {calloc(rows + 2, sizeof(Row)), calloc(rows + 2, sizeof(Row))};
  if (plates[0] == NULL || plates[1] == NULL) MPI_Abort(MPI_COMM_WORLD, 1);

  double change = 0;
  for (int step = 0; step < kSteps; ++step) {
    exchange_edges(plates[step % 2], rows, above, below);
    change = relax(plates[step % 2], plates[1 - step % 2], first_row, rows);
    MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("change in step %d: %.3f\n", kSteps, change);

  free(plates[0]);
  free(plates[1]);
  MPI_Finalize();
  return 0;
}
