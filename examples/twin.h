/* What the examples with known answers share. Each has a fault, and runs as its cured twin when
   given the argument "cured". The comment "reported" marks the line that Parallax should name. */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline int is_cured(int argc, char** argv) {
  return argc > 1 && strcmp(argv[1], "cured") == 0;
}

static inline double milliseconds_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

/* Stands for real work. It takes the same time on every machine, so the answers are known. */
static inline __attribute__((always_inline)) void compute(double milliseconds) {
  const double end = milliseconds_now() + milliseconds;
  while (milliseconds_now() < end) {
  }
}
