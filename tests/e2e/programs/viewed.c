/* Rank 1 works longer, so rank 0 waits for its messages. A region's name is markup. */
#include <mpi.h>
#include <parallax.h>
#include <time.h>

static __attribute__((noinline)) void work(double seconds) {
  volatile double sum = 0;
  for (const clock_t start = clock(); clock() - start < seconds * CLOCKS_PER_SEC;) {
    for (int turn = 0; turn < 20000; ++turn) sum += turn;
  }
}

int main(int argc, char** argv) {
  static char data[4096];
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int step = 0; step < 20; ++step) {
    parallax_begin("</script><script>window.injected=1</script><img src=x>");
    work(ranks == 1 ? 0.016 : rank == 1 ? 0.014 : 0.002);
    parallax_end("</script><script>window.injected=1</script><img src=x>");
    const int tag = step % 2, size = tag == 0 ? 8 : sizeof data;
    if (rank == 1) MPI_Send(data, size, MPI_CHAR, 0, tag, MPI_COMM_WORLD);
    if (rank == 0 && ranks > 1)
      MPI_Recv(data, size, MPI_CHAR, 1, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
