/* Prints the median length, in ns, of the interruptions of a loop that only reads the clock, and
   of the first MPI call after a burst of that many microseconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kMost = 100000 };
static long gaps[kMost], calls[kMost];
static int gap_count;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* The coarse clock moves with the kernel's tick, on which samples are taken. */
static long tick(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_nsec;
}

__attribute__((noinline)) static int spin(int depth, long length) {
  volatile int frame = depth;
  if (depth > 0) return spin(depth - 1, length) + frame;
  long last = now(), last_tick = tick(), previous_gap = 0;
  for (const long end = last + length; last < end;) {
    const long this_tick = tick(), time = now();
    if (this_tick != last_tick && gap_count < kMost) gaps[gap_count++] = time - last + previous_gap;
    previous_gap = time - last;
    last = time;
    last_tick = this_tick;
  }
  return 0;
}

static int by_value(const void* left, const void* right) {
  return (*(const long*)left > *(const long*)right) - (*(const long*)left < *(const long*)right);
}
static long median(long* values, int count) {
  qsort(values, count, sizeof *values, by_value);
  return values[count / 2];
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const long burst = 1000 * atol(argv[1]);
  const int turns = 500000000 / burst;
  for (int turn = 0; turn < turns; ++turn) {
    spin(16, burst);
    const long begin = now();
    MPI_Barrier(MPI_COMM_SELF);
    calls[turn] = now() - begin;
  }
  printf("figures %ld %ld\n", median(gaps, gap_count), median(calls, turns));
  return MPI_Finalize();
}
