/* Every rank sends before it receives. That works while the messages are small enough to be
   buffered, and hangs once they have grown: end the job with Ctrl-C. The cure is MPI_Sendrecv. */
#include "example.h"

enum { kMost = 1 << 20 };

int main(int argc, char** argv) {
  start(&argc, &argv);
  static char out[kMost], in[kMost];
  const int to = (rank + 1) % ranks, from = (rank + ranks - 1) % ranks;
  for (int size = 1; size <= kMost; size *= 2) {
    compute(1);
    if (cured) {
      MPI_Sendrecv(out, size, MPI_CHAR, to, 0, in, size, MPI_CHAR, from, 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    } else {
      MPI_Send(out, size, MPI_CHAR, to, 0, MPI_COMM_WORLD); /* reported */
      MPI_Recv(in, size, MPI_CHAR, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  return MPI_Finalize();
}
