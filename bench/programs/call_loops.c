/* Prints the nanoseconds that one MPI call takes in each of three loops, then the peak memory in
 * KiB. The first argument is the number of turns. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static long peak_kib(void) {
  long peak = 0;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) != NULL) sscanf(line, "VmHWM: %ld", &peak);
  fclose(status);
  return peak;
}

int main(int argc, char** argv) {
  const int turns = atoi(argv[1]);
  int rank = 0, flag = 0;
  double out = 0, in = 0, marks[4];
  MPI_Request requests[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  marks[0] = MPI_Wtime();
  for (int turn = 0; turn < turns; ++turn) {
    MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
  }
  marks[1] = MPI_Wtime();
  for (int turn = 0; turn < turns; ++turn) {
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, rank, 0, &in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
  marks[2] = MPI_Wtime();
  for (int turn = 0; turn < turns; ++turn) {
    MPI_Irecv(&in, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_DOUBLE, rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  marks[3] = MPI_Wtime();
  MPI_Finalize();
  if (rank == 0) {
    printf("figures %f %f %f %ld\n", (marks[1] - marks[0]) * 1e9 / turns,
           (marks[2] - marks[1]) * 1e9 / turns, (marks[3] - marks[2]) * 1e9 / turns / 3,
           peak_kib());
  }
  return 0;
}
