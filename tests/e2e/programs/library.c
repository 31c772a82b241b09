/* Built several times: as a linked library, and as plug-ins that take turns at one address. */
#include <mpi.h>
#include <stddef.h>

int synchronise(void) {
#ifndef SECOND
  return MPI_Barrier(MPI_COMM_WORLD) + 1; /* first */
#else
  return MPI_Barrier(MPI_COMM_WORLD) + 1; /* second */
#endif
}

int whole_program(void) {
  MPI_Init(NULL, NULL);
  synchronise();
  return MPI_Finalize();
}
