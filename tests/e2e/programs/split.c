/* Spends 60, 30 and 10% of its processor time in three functions, one of them inlined. As C++ they
   are templates in a namespace. With OpenMP, the first has a parallel region. */
#include <stdio.h>
#include <time.h>

#ifdef __cplusplus
#define FUNCTION template <class Number>
#define CALL(name) kernels::name<double>
namespace kernels {
#else
#define FUNCTION
#define CALL(name) name
typedef double Number;
#endif

/* Works for about that much of the thread's own time, however busy the machine is. */
#define WORK(x, seconds)                                                   \
  for (const double end = thread_time() + (seconds); thread_time() < end;) \
    for (int i = 0; i < 100000; ++i) x = x * 0.999 + 1

static double thread_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

FUNCTION __attribute__((noinline)) Number sixty(Number x) {
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(+ : x)
  { WORK(x, 0.3); }
#else
  WORK(x, 0.6);
#endif
  return x;
}

FUNCTION static inline __attribute__((always_inline)) Number thirty(Number x) {
  WORK(x, 0.3); /* thirty */
  return x;
}

FUNCTION __attribute__((noinline)) Number ten(Number x) {
  WORK(x, 0.1);
  return x;
}

#ifdef __cplusplus
}
#endif

__attribute__((noinline)) static double step(double x) {
  return CALL(ten)(CALL(thirty)(CALL(sixty)(x))) + 1;
}

int main(int argc, char** argv) {
  printf("%f\n", step(argc));
}
