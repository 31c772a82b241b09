/* Three recorded phases between long pauses. */
#include <mpi.h>
#include <parallax.h>
#include <unistd.h>

static int rank;

static void exchange(int turns, int microseconds) {
  int data = 0;
  for (int turn = 0; turn < turns; ++turn) {
    if (rank == 0 && microseconds != 0) usleep(microseconds);
    if (rank == 0) MPI_Send(&data, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(&data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char** argv) {
  int data = 0;
  parallax_pause();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int phase = 0; phase < 3; ++phase) {
    exchange(100000 + 7 * phase, 0);
    MPI_Barrier(MPI_COMM_WORLD);
    parallax_resume();
    MPI_Barrier(MPI_COMM_WORLD);
    exchange(phase == 1 ? 40 : 4, 10000);
    MPI_Allreduce(MPI_IN_PLACE, &data, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    parallax_pause();
  }
  return MPI_Finalize();
}
