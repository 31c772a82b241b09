/* Prints how many times SIGUSR1 came, a while after the first. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t count;

static void on_signal(int signal) {
  ++count;
}

int main(void) {
  signal(SIGUSR1, on_signal);
  puts("ready");
  fflush(stdout);
  while (count == 0) usleep(1000);
  for (int i = 0; i < 30; ++i) usleep(10000);
  printf("%d\n", count);
  return 0;
}
