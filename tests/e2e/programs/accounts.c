/* Known amounts of processor time, page faults and file I/O, each in a named region. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <parallax.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

enum { kPages = 8192, kPage = 4096 };
static char block[1 << 16];

static double wall_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

KEPT void* fault(void* unused) {
  char* memory =
      mmap(NULL, kPages * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, kPages * kPage, MADV_NOHUGEPAGE);
  parallax_begin("faults");
  for (int page = 0; page < kPages; ++page) memory[page * kPage] = 1;
  parallax_end("faults");
  burn(0.1);
  return unused;
}

static void* feed_late(void* ends) {
  usleep(200000);
  write(((int*)ends)[1], "x", 1);
  return NULL;
}

/* Prints how long it took. */
static void use_files(const char* way) {
  const double begin = wall_time();
  pthread_t feeder;
  int ends[2];
  if (way[0] == 'p') {
    pipe(ends);
    pthread_create(&feeder, NULL, feed_late, ends);
    fgetc(fdopen(ends[0], "r"));
  }
  FILE* file = fopen("data", "w");
  for (int turn = 0; turn < 500 && way[0] != 'p'; ++turn) {
    way[0] == 's' ? fwrite(block, sizeof block, 1, file) : write(fileno(file), block, sizeof block);
  }
  printf("%f\n", wall_time() - begin);
}

int main(int argc, char** argv) {
  if (argv[1][0] == 'f') {
    pthread_t other;
    pthread_create(&other, NULL, fault, NULL);
    fault(NULL);
    pthread_join(other, NULL);
  } else if (argv[1][0] == 'v') {
    for (int turn = 1; turn <= atoi(argv[2]); ++turn) parallax_value("turn", turn);
    burn(0.1);
  } else {
    use_files(argv[1]);
  }
}
