/* What programs do with signals and sleep. Each habit exits with 0 if sampling did not show. */
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define EXPECT(condition) \
  if (!(condition)) fprintf(stderr, "line %d: %m\n", __LINE__), exit(1)

static volatile int caught;
static void count(int signal) {
  ++caught;
}

static void sleep_in_every_way(long nanos) {
  static int epoll = -1;
  if (epoll < 0) epoll = epoll_create1(0);
  struct timespec pause = {0, nanos}, until;
  struct timeval brief = {0, nanos / 1000};
  struct epoll_event event;
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  sem_t never;
  sem_init(&never, 0, 0);
  EXPECT(nanosleep(&pause, NULL) == 0);
  EXPECT(usleep(nanos / 1000) == 0);
  EXPECT(poll(NULL, 0, nanos / 1000000) == 0);
  EXPECT(ppoll(NULL, 0, &pause, &none) == 0);
  EXPECT(select(0, NULL, NULL, NULL, &brief) == 0);
  EXPECT(pselect(0, NULL, NULL, NULL, &pause, &none) == 0);
  EXPECT(epoll_wait(epoll, &event, 1, nanos / 1000000) == 0);
  EXPECT(sigtimedwait(&all, NULL, &pause) == -1 && errno == EAGAIN);
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += until.tv_nsec + nanos < 1000000000 ? nanos : 0;
  EXPECT(sem_timedwait(&never, &until) == -1 && errno == ETIMEDOUT);
}

KEPT void sleeps(void) {
  for (int turn = 0; turn < 100; ++turn) {
    burn(0.001);
    sleep_in_every_way(turn % 20 == 0 ? 1000000 : 1000);
  }
}

/* Does what an older kernel's tick does: it sends the signal while the thread is in the kernel. */
static volatile int is_ticking = 1;
static void* tick(void* sleeper) {
  for (; is_ticking; usleep(200)) pthread_kill(*(pthread_t*)sleeper, SIGURG);
  return NULL;
}
KEPT void ticked_sleeps(void) {
  pthread_t self = pthread_self(), ticker;
  pthread_create(&ticker, NULL, tick, &self);
  for (int turn = 0; turn < 5; ++turn) sleep_in_every_way(2000000);
  is_ticking = 0;
  pthread_join(ticker, NULL);
  burn(0.1);
}

KEPT void blocks_all(void) {
  sigset_t all, pending;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  const int queue = signalfd(-1, &all, SFD_NONBLOCK);
  burn(0.1);
  struct signalfd_siginfo info;
  EXPECT(read(queue, &info, sizeof info) == -1);
  EXPECT(sigpending(&pending) == 0 && sigisemptyset(&pending));
  sleep_in_every_way(1000);
  int signal = 0;
  raise(SIGUSR1);
  EXPECT(sigwait(&all, &signal) == 0 && signal == SIGUSR1);
}

/* PETSc takes SIGURG for a crash. */
KEPT void handles_sigurg(void) {
  EXPECT(signal(SIGURG, count) == SIG_DFL);
  burn(0.1);
  EXPECT(caught == 0);
  raise(SIGURG);
  struct sigaction action;
  EXPECT(caught == 1 && sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == count);
}

KEPT void waits_for_sigurg(void) {
  burn(0.1);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, SIGURG);
  pthread_sigmask(SIG_BLOCK, &one, NULL);
  burn(0.05);
  const struct timespec now = {0, 0};
  EXPECT(sigtimedwait(&one, NULL, &now) == -1);
  kill(getpid(), SIGURG);
  EXPECT(sigtimedwait(&one, NULL, &now) == SIGURG);
}

KEPT void profiles_itself(void) {
  signal(SIGPROF, count);
  const struct itimerval often = {{0, 10000}, {0, 10000}};
  setitimer(ITIMER_PROF, &often, NULL);
  while (caught < 10) burn(0.01);
  burn(0.05);
}

static char signal_stack[1 << 16];
static void burn_on_signal_stack(int signal) {
  char here;
  caught = &here > signal_stack && &here < signal_stack + sizeof signal_stack;
  burn(0.02);
}
KEPT void has_signal_stack(void) {
  stack_t own = {signal_stack + 4096, 0, sysconf(_SC_MINSIGSTKSZ) + 2048}, before;
  EXPECT(sigaltstack(&own, &before) == 0 && before.ss_flags == SS_DISABLE);
  const struct sigaction action = {.sa_handler = burn_on_signal_stack, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  burn(0.1);
  raise(SIGUSR1);
  EXPECT(caught);
  for (int i = 0; i < 4096; ++i) EXPECT(signal_stack[i] == 0);
}

static void coroutine(void) {
  burn(0.1);
}
KEPT void has_small_stack(void) {
  static char stack[16384];
  ucontext_t outside, inside;
  burn(0.001); /* the loader binds functions on this stack */
  getcontext(&inside);
  inside.uc_stack = (stack_t){stack + sizeof stack - 1024, 0, 1024};
  inside.uc_link = &outside;
  makecontext(&inside, coroutine, 0);
  swapcontext(&outside, &inside);
  for (int i = 0; i < sizeof stack - 1024; ++i) EXPECT(stack[i] == 0);
}

KEPT void forks_and_execs(void) {
  for (int turn = 0; turn < 20; ++turn) {
    burn(0.005);
    const pid_t child = turn % 2 ? fork() : vfork();
    if (child == 0) {
      signal(SIGURG, SIG_IGN);
      execl("/bin/true", "true", NULL);
    }
    int status = 1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
  }
  EXPECT(signal(SIGURG, SIG_DFL) == SIG_DFL);
  execl("/bin/true", "true", NULL);
}

/* Counters that cannot be read in user space have descriptors. */
KEPT void takes_descriptors(void) {
  int ends[2];
  closefrom(3);
  EXPECT(pipe(ends) == 0 && ends[0] == 3 && write(ends[1], "kept", 4) == 4);
  for (int taken = 500; taken < 800; ++taken) dup2(ends[0], taken);
  burn(0.1);
  struct pollfd unread = {ends[0], POLLIN};
  EXPECT(poll(&unread, 1, 0) == 1);
}

int main(int argc, char** argv) {
#define HABIT(name) \
  if (strcmp(argv[1], #name) == 0) name()
  HABIT(sleeps);
  HABIT(ticked_sleeps);
  HABIT(blocks_all);
  HABIT(handles_sigurg);
  HABIT(waits_for_sigurg);
  HABIT(profiles_itself);
  HABIT(has_signal_stack);
  HABIT(has_small_stack);
  HABIT(forks_and_execs);
  HABIT(takes_descriptors);
  return 0;
}
