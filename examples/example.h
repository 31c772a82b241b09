/* What the MPI examples share. */
#pragma once

#include <mpi.h>

#include "twin.h"

static int rank, ranks, cured;

static inline void start(int* argc, char*** argv) {
  MPI_Init(argc, argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  cured = is_cured(*argc, *argv);
}
