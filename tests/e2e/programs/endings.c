/* Two ranks each finish 20,000 calls. Then rank 1 waits for ever, and rank 0 meets its end. */
#include <signal.h>
#include <unistd.h>

#include "scenario.h"

static int data[2];

static void hang(void) {
  MPI_Recv(data, 1, MPI_INT, 1 - rank, 5, WORLD, MPI_STATUS_IGNORE); /* never returns */
}

static void work(void) {
  for (int i = 0; i < 20000; ++i) {
    MPI_Sendrecv(data, 1, MPI_INT, rank, 0, data + 1, 1, MPI_INT, rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
  }
  if (rank == 1) fclose(fopen("waiting", "w"));
  if (rank == 1) hang();
  while (access("waiting", F_OK) != 0) usleep(1000);
  usleep(300000);
}

static void terminated(void) {
  work();
  raise(SIGTERM);
}
static void killed(void) {
  work();
  raise(SIGKILL);
}
static void crashed(void) {
  work();
  *(volatile int*)NULL = 0;
}
static void aborted(void) {
  work();
  MPI_Abort(WORLD, 9);
}
static void exited(void) {
  work();
  exit(4);
}
static void deadlocked(void) {
  work();
  hang();
}

int main(int argc, char** argv) {
  const Scenario all[] = {SCENARIO(terminated), SCENARIO(killed), SCENARIO(crashed),
                          SCENARIO(aborted),    SCENARIO(exited), SCENARIO(deadlocked)};
  return run_scenario(argc, argv, MPI_THREAD_SINGLE, all);
}
