/* Runs the scenario that the first argument names, between MPI_Init and MPI_Finalize. */
#pragma once

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SCENARIO(name) \
  { #name, name }

typedef struct {
  const char* name;
  void (*run)(void);
} Scenario;

static int rank;
static int ranks;

static int run_scenario(int argc, char** argv, int thread_level, const Scenario* scenarios) {
  MPI_Init_thread(&argc, &argv, thread_level, &thread_level);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
  while (strcmp(scenarios->name, argv[1]) != 0) ++scenarios;
  scenarios->run();
  return MPI_Finalize();
}
