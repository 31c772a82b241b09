/* Shares the given milliseconds among the ranks. On several ranks, it first waits for as long as
   the file that the second argument names exists. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (; argc > 2 && ranks > 1 && access(argv[2], F_OK) == 0; usleep(20000)) {
    puts("holding");
    fflush(stdout);
  }
  for (int step = 0; step < 4; ++step) {
    usleep(atoi(argv[1]) * 250 / ranks);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
