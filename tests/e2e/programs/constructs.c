/* OpenMP's constructs. Each scenario prints a result that must not depend on the recorder. */
#define _GNU_SOURCE
#include <fenv.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { N = 120 };
static long sum;

static void schedules(void) {
#pragma omp parallel num_threads(3) /* the region */
  {
#pragma omp for schedule(static) reduction(+ : sum)
    for (int i = 0; i < N; ++i) sum += i;
#pragma omp for schedule(static, 7) reduction(+ : sum)
    for (int i = 0; i < N; ++i) sum += 2 * i;
#pragma omp for schedule(dynamic) reduction(+ : sum)
    for (int i = 0; i < N; ++i) sum += 3 * i;
#pragma omp for schedule(guided) reduction(+ : sum)
    for (unsigned long long i = 0; i < N; ++i) sum += 4 * i;
#pragma omp for schedule(runtime) reduction(+ : sum)
    for (int i = 0; i < N; ++i) sum += 5 * i;
#pragma omp for schedule(auto) reduction(+ : sum)
    for (int i = 0; i < N; ++i) sum += 6 * i;
  }
}

static void combined(void) {
  static long cells[N];
#pragma omp parallel for schedule(dynamic, 4) num_threads(2)
  for (int i = 0; i < N; ++i) cells[i] += i;
#pragma omp parallel for schedule(monotonic : guided) num_threads(2)
  for (int i = 0; i < N; ++i) cells[i] *= 3;
#pragma omp parallel for schedule(runtime) num_threads(2)
  for (int i = 0; i < N; ++i) cells[i] += 1;
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
    cells[0] += 5;
#pragma omp section
    cells[1] += 7;
  }
  for (int i = 0; i < N; ++i) sum += cells[i];
}

static void locks(void) {
  omp_lock_t lock;
  long locked = 0;
  long in_order = 0;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
  {
    int copied = 0;
#pragma omp single copyprivate(copied)
    copied = 3;
#pragma omp for ordered schedule(static, 1)
    for (int i = 0; i < N; ++i) {
#pragma omp critical /* the critical */
      sum += i + copied;
      omp_set_lock(&lock);
      locked += 2 * i;
      omp_unset_lock(&lock);
#pragma omp ordered
      in_order = in_order * 31 % 1009 + i;
    }
  }
  sum += locked + in_order;
}

static long fibonacci(int n) {
  long first = n;
  long second = 0;
  if (n < 2) return n;
#pragma omp task shared(first)
  first = fibonacci(n - 1);
#pragma omp task shared(second) if (n > 4)
  second = fibonacci(n - 2);
#pragma omp taskwait
  return first + second;
}

static void tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single nowait
  sum = fibonacci(10);
}

static void task_kinds(void) {
  long reduced = 0;
#pragma omp parallel num_threads(2) reduction(task, + : reduced)
#pragma omp single
  {
    for (int i = 0; i < 10; ++i) {
#pragma omp task in_reduction(+ : reduced)
      reduced += i;
#pragma omp task depend(inout : sum)
      sum = sum * 3 + i;
    }
#pragma omp taskwait
#pragma omp taskloop num_tasks(5)
    for (int i = 0; i < N; ++i) {
#pragma omp atomic
      sum += i;
    }
  }
  sum += reduced;
}

static void nesting(void) {
  omp_set_max_active_levels(2);
  for (int turn = 0; turn < 20; ++turn) {
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
#pragma omp atomic
    sum += 10 * omp_get_ancestor_thread_num(1) + omp_get_thread_num();
  }
}

static void changing_team(void) {
  for (int turn = 0; turn < 40; ++turn) {
#pragma omp parallel num_threads(turn % 4 + 1)
#pragma omp atomic
    sum += omp_get_num_threads();
  }
}

#define TEN(each, name)                                                               \
  each(name##0) each(name##1) each(name##2) each(name##3) each(name##4) each(name##5) \
      each(name##6) each(name##7) each(name##8) each(name##9)
#define FIFTY(each, name) \
  TEN(each, name##a) TEN(each, name##b) TEN(each, name##c) TEN(each, name##d) TEN(each, name##e)
#define ALL(each) \
  FIFTY(each, a) FIFTY(each, b) FIFTY(each, c) FIFTY(each, d) FIFTY(each, e) FIFTY(each, f)
#define DECLARE(name) volatile long name = __COUNTER__;
#define RAISE(name) name += 1;
#define ADD(name) sum += name;
static void many_shared(void) {
  ALL(DECLARE)
#pragma omp parallel num_threads(2)
#pragma omp critical
      {ALL(RAISE)} ALL(ADD)
}

static void long_run(void) {
  for (int turn = 0; turn < 30000; ++turn) {
#pragma omp parallel num_threads(2)
#pragma omp master
    ++sum;
  }
}

static void killed(void) {
  long_run();
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0) {
      usleep(200000);
      raise(SIGKILL);
    }
#pragma omp barrier
    ++sum;
  }
}

static void stuck_at_a_lock(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
  omp_set_lock(&lock);
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) omp_set_lock(&lock); /* stuck */
    usleep(300000);
    raise(SIGKILL);
  }
}

/* The fork is the last thing that it does, so it may become a jump. */
__attribute__((noinline)) static void tail_call(void) {
#pragma omp parallel num_threads(2) /* the tail */
#pragma omp atomic
  ++sum;
}

static void use_much_stack(int unused) {
  volatile char buffer[1 << 20];
  for (size_t i = sizeof buffer; i > 0; i -= 1024) buffer[i - 1] = (char)unused;
  sum += buffer[1023];
}

static void touchy(void) {
  const struct sigaction action = {.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  raise(SIGUSR1);
  tail_call();
  feclearexcept(FE_ALL_EXCEPT);
  long_run();
  sum += fetestexcept(FE_ALL_EXCEPT);
}

int main(int argc, char** argv) {
#define RUN(name) \
  if (strcmp(argv[argc - 1], #name) == 0) name()
  RUN(schedules);
  RUN(combined);
  RUN(locks);
  RUN(tasks);
  RUN(task_kinds);
  RUN(nesting);
  RUN(changing_team);
  RUN(many_shared);
  RUN(long_run);
  RUN(killed);
  RUN(tail_call);
  RUN(touchy);
  RUN(stuck_at_a_lock);
  printf("%ld\n", sum);
}
