/* Neighbours swap an edge one number at a time. The cure swaps it in one message. */
#include "example.h"

enum { kEdge = 1000, kSteps = 1000 };

static void swap(const float* out, float* in, int count) {
  const int to = (rank + 1) % ranks, from = (rank + ranks - 1) % ranks;
  MPI_Sendrecv(out, count, MPI_FLOAT, to, 0, in, count, MPI_FLOAT, from, 0, /* reported */
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  start(&argc, &argv);
  static float edge[kEdge], halo[kEdge];
  const int piece = cured ? kEdge : 1;
  for (int step = 0; step < kSteps; ++step) {
    compute(0.2);
    for (int first = 0; first < kEdge; first += piece) swap(edge + first, halo + first, piece);
  }
  return MPI_Finalize();
}
