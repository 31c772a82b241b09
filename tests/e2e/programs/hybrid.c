/* Uses OpenMP before MPI_Init and between MPI's calls, and MPI inside a parallel region. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int count = 0;
  int level = 0;
#pragma omp parallel num_threads(2) reduction(+ : count)
  ++count;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  for (int turn = 0; turn < 10; ++turn) {
#pragma omp parallel num_threads(2)
    {
#pragma omp master
      MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
#pragma omp barrier
#pragma omp single nowait
      ++count;
    }
  }
  printf("%d\n", count);
  return MPI_Finalize();
}
