/* A library that starts nested teams while the loader holds its lock. */
#include <stdio.h>

static int count;

static void inner(void) {
#pragma omp parallel for schedule(dynamic) num_threads(2)
  for (int i = 0; i < 4; ++i) __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
}

__attribute__((constructor)) static void on_load(void) {
#pragma omp parallel num_threads(2)
  inner();
  printf("%d\n", count);
}
