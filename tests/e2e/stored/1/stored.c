/* The program of the stored runs. With an argument it kills itself at the end. */
#include <mpi.h>
#include <parallax.h>
#include <signal.h>

static double relax(long turns) {
  volatile double value = 1;
  for (long turn = 0; turn < turns; ++turn) value = value * 0.5 + 1;
  return value;
}

int main(int argc, char** argv) {
  int rank = 0, level = 0;
  double own = 0, other = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 10; ++step) {
    parallax_begin("step");
#pragma omp parallel num_threads(2) reduction(+ : own)
    own += relax(500000L * (rank + 1));
    parallax_end("step");
    parallax_value("own", own);
    MPI_Sendrecv(&own, 1, MPI_DOUBLE, 1 - rank, 0, &other, 1, MPI_DOUBLE, 1 - rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (argc > 1) raise(SIGKILL);
  return MPI_Finalize();
}
