/* Polls for a message that comes only when the polling is over. */
#include "scenario.h"

static void poll_for(long times, double work) {
  int data = 0, flag = 0;
  double worked = 0;
  MPI_Request request;
  MPI_Irecv(&data, 1, MPI_INT, rank, 0, WORLD, &request);
  for (long i = 0; i < times; ++i) {
    MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    if (work == 0) continue;
    MPI_Iprobe(rank, 1, WORLD, &flag, MPI_STATUS_IGNORE);
    const double start = MPI_Wtime();
    double spent = 0;
    while (spent < work) spent = MPI_Wtime() - start;
    worked += spent;
  }
  MPI_Send(&flag, 1, MPI_INT, rank, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  printf("%f\n", worked);
}

static void spinning(void) {
  poll_for(100000000, 0);
}
static void working(void) {
  poll_for(10000, 30e-6);
}

int main(int argc, char** argv) {
  const Scenario all[] = {SCENARIO(spinning), SCENARIO(working)};
  return run_scenario(argc, argv, MPI_THREAD_SINGLE, all);
}
