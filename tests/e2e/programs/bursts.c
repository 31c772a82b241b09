/* One long burst has all the page faults. Tiny bursts lie before it, and a long one after it. */
#include <mpi.h>
#include <sys/mman.h>

#include "burn.h"

int main(int argc, char** argv) {
  enum { kPages = 8192, kPage = 4096 };
  MPI_Init(&argc, &argv);
  char* memory =
      mmap(NULL, kPages * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, kPages * kPage, MADV_NOHUGEPAGE);
  for (int turn = 0; turn < 1000; ++turn) MPI_Barrier(MPI_COMM_WORLD);
  for (int page = 0; page < kPages; ++page) memory[page * kPage] = 1;
  burn(0.02);
  MPI_Bcast(&argc, 1, MPI_INT, 0, MPI_COMM_WORLD);
  burn(0.05);
  return MPI_Finalize();
}
