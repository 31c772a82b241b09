/* Uses up the thread's own time, however busy the machine is. */
#pragma once

#include <time.h>

#define KEPT __attribute__((noinline, unused)) static

static volatile double sink;

static inline double thread_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

KEPT void burn(double seconds) {
  for (const double end = thread_time() + seconds; thread_time() < end;) {
    for (int i = 0; i < 20000; ++i) sink = sink * 0.5 + 1;
  }
}
