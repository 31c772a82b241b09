/* Computes, and with the argument "memory" or "files" also wastes time on those. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kBytes = 64 << 20, kPage = 4096 };

int main(int argc, char** argv) {
  FILE* file = tmpfile();
  double x = argc;
  while (clock() < CLOCKS_PER_SEC / 2) {
    for (int i = 0; i < 2000000; ++i) x = x * 0.999 + 1;
    if (strcmp(argv[1], "memory") == 0) {
      volatile char* work = malloc(kBytes);
      for (int i = 0; i < kBytes; i += kPage) work[i] = 1;
      free((void*)work);
    } else if (strcmp(argv[1], "files") == 0) {
      rewind(file);
      for (int i = 0; i < 50000; ++i) fprintf(file, "%.17g\n", x / (i + 1)); /* files */
    }
  }
  return x == 0;
}
