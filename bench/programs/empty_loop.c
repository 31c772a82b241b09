/* Prints the time of an empty parallel loop, in nanoseconds. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static double time_loops(int turns) {
  const double start = omp_get_wtime();
  for (int turn = 0; turn < turns; ++turn) {
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; ++i) __asm__ volatile("");
  }
  return (omp_get_wtime() - start) * 1e9 / turns;
}

int main(int argc, char** argv) {
  time_loops(1000);
  printf("figures %f\n", time_loops(atoi(argv[argc - 1])));
}
