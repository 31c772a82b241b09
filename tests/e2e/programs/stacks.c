/* Computes in places whose call stacks are hard to find. The first argument names the place. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "burn.h"

KEPT void in_handler(int signal) {
  burn(0.1);
}
KEPT void interrupted(void) {
  raise(SIGUSR1);
  sink += 1;
}
KEPT void signal_frame(void) {
  signal(SIGUSR1, in_handler);
  interrupted();
  sink += 1;
}

KEPT void vdso(void) {
  struct timespec time;
  for (const double end = thread_time() + 0.1; thread_time() < end;) {
    for (int i = 0; i < 10000; ++i) clock_gettime(CLOCK_MONOTONIC, &time);
  }
}

KEPT void recurse(int depth) {
  depth == 0 ? burn(0.1) : recurse(depth - 1);
  sink += 1;
}
KEPT void deep(void) {
  recurse(5000);
  sink += 1;
}

/* The frame's address follows only from an expression. */
KEPT void realigned(void) {
  _Alignas(64) volatile char aligned[64];
  volatile char varying[(int)sink % 2 + 100];
  aligned[0] = varying[0] = 1;
  burn(0.1);
  sink += aligned[0] + varying[0];
}

#ifdef __x86_64__
/* The first has rules that are wrong, as in OpenBLAS. The second points its stack at nothing. */
void in_assembly(long turns);
void off_the_stack(long turns);
__asm__(
    ".text; .type in_assembly, @function; in_assembly: .cfi_startproc\n"
    "sub $4096, %rsp; movq $7, (%rsp); 1: dec %rdi; jnz 1b; add $4096, %rsp; ret\n"
    ".cfi_endproc; .size in_assembly, .-in_assembly\n"
    ".type off_the_stack, @function; off_the_stack: .cfi_startproc\n"
    "mov %rsp, %rsi; mov $0x2000, %rsp; 1: dec %rdi; jnz 1b; mov %rsi, %rsp; ret\n"
    ".cfi_endproc; .size off_the_stack, .-off_the_stack");
KEPT void assembly(void) {
  in_assembly(400000000);
  sink += 1;
}
KEPT void wild(void) {
  off_the_stack(400000000);
  sink += 1;
}
#endif

/* Each library takes the place of the one before. */
KEPT void plugins(char** paths) {
  for (; *paths != NULL; ++paths) {
    void* library = dlopen(*paths, RTLD_NOW);
    ((void (*)(void))dlsym(library, "run"))();
    dlclose(library);
  }
}

KEPT void* briefly(void* unused) {
  burn(0.0005);
  return unused;
}
KEPT void brief_threads(void) {
  for (int turn = 0; turn < 600; ++turn) {
    pthread_t thread;
    pthread_create(&thread, NULL, briefly, NULL);
    pthread_join(thread, NULL);
  }
}

KEPT void killed(void) {
  burn(0.2);
  usleep(getenv("LINGER") ? 2500000 : 0);
  kill(getpid(), SIGKILL);
}

int main(int argc, char** argv) {
#define PLACE(name, ...) \
  if (strcmp(argv[1], #name) == 0) name(__VA_ARGS__)
  PLACE(signal_frame);
  PLACE(vdso);
  PLACE(deep);
  PLACE(realigned);
#ifdef __x86_64__
  PLACE(assembly);
  PLACE(wild);
#endif
  PLACE(plugins, argv + 2);
  PLACE(brief_threads);
  PLACE(killed);
  return 0;
}
