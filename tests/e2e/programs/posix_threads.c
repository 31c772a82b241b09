/* Threads without OpenMP. */
#include <parallax.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void* work(void* milliseconds) {
  struct timespec used;
  do {
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < (long)milliseconds);
  return NULL;
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void clean_up(void* text) {
  puts(text);
}

static void* wait_for_ever(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_cleanup_push(clean_up, "cleaned up");
  for (;;) pthread_cond_wait(&never, &mutex);
  pthread_cleanup_pop(0);
  return unused;
}

static void* watch(void* unused) {
  for (;;) usleep(20000);
  return unused;
}

static void in_pairs(int turns, long milliseconds) {
  for (int turn = 0; turn < turns; ++turn) {
    pthread_t pair[2];
    for (int i = 0; i < 2; ++i) pthread_create(&pair[i], NULL, work, (void*)milliseconds);
    for (int i = 0; i < 2; ++i) pthread_join(pair[i], NULL);
  }
}

/* With the rows of its start and end and of the next thread's start, it fills a buffer exactly. */
static void* fill_buffer(void* unused) {
  for (int i = 0; i < 8190; ++i) {
    parallax_begin("step");
    parallax_end("step");
  }
  return unused;
}

int main(int argc, char** argv) {
  const char* scenario = argv[argc - 1];
  pthread_t other;
  if (strcmp(scenario, "pairs") == 0) in_pairs(30, 5);
  for (int turn = 0; turn < 3 && strcmp(scenario, "relay") == 0; ++turn) {
    pthread_create(&other, NULL, fill_buffer, NULL);
    pthread_join(other, NULL);
  }
  if (strcmp(scenario, "watched") == 0) {
    pthread_create(&other, NULL, watch, NULL);
    work((void*)200);
  }
  if (strcmp(scenario, "sleeping") == 0) {
    work((void*)30);
    usleep(600000);
  }
  if (strcmp(scenario, "cancelled") == 0) {
    void* result = NULL;
    pthread_create(&other, NULL, wait_for_ever, NULL);
    usleep(50000);
    pthread_cancel(other);
    pthread_join(other, &result);
    printf("%d\n", result == PTHREAD_CANCELED);
  }
  if (strcmp(scenario, "forking") == 0) {
    const pid_t child = fork();
    in_pairs(child == 0 ? 5 : 1, 1);
    if (child != 0) waitpid(child, NULL, 0);
  }
  if (strcmp(scenario, "main_ends_first") == 0) {
    pthread_create(&other, NULL, work, (void*)50);
    pthread_exit(NULL);
  }
}
