/* An MPI that nobody knows, or (PROGRAM) a program that uses it. */
#include <stdio.h>

#ifdef PROGRAM
int MPI_Init(int*, char***);
int MPI_Sendrecv(long, long, long, long, long, long, long, long, long, long, long, long);

int main(void) {
  printf("%d\n", MPI_Init(NULL, NULL) + MPI_Sendrecv(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
  return 5;
}
#else
int MPI_Init(int* argc, char*** argv) {
  return 100;
}
int MPI_Sendrecv(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k, long l) {
  return (int)(a + b + c + d + e + f + g + h + i + j + k + l);
}
#endif
