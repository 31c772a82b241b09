/* Multiplies two matrices with three loops, or with Strassen's method, which does seven half-size
   products instead of eight and pays with 17 temporary blocks at each level.
   With -DUSE_MPI each rank takes a band of A's rows, and holds all of B.
   Usage: multiply loops|strassen [N] */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef USE_MPI
#include <mpi.h>
#endif

enum { kSmallestHalf = 256 };

typedef struct {
  double* data;
  size_t rows, columns, stride;
} Block;

static Block new_block(size_t rows, size_t columns) {
  double* data = malloc(rows * columns * sizeof(double));
  if (data == NULL) abort();
  return (Block){data, rows, columns, columns};
}

static double* row(Block block, size_t i) {
  return block.data + i * block.stride;
}

static Block quarter(Block block, size_t down, size_t across) {
  const size_t rows = block.rows / 2, columns = block.columns / 2;
  return (Block){row(block, down * rows) + across * columns, rows, columns, block.stride};
}

static void three_loops(Block c, Block a, Block b) {
#pragma omp parallel for
  for (size_t i = 0; i < c.rows; ++i) {
    double* out = memset(row(c, i), 0, c.columns * sizeof(double));
    for (size_t k = 0; k < a.columns; ++k) {
      const double factor = row(a, i)[k], *in = row(b, k);
#pragma omp simd
      for (size_t j = 0; j < c.columns; ++j) out[j] += factor * in[j];
    }
  }
}

/* c = a + sign b */
static Block add(Block c, Block a, double sign, Block b) {
#pragma omp parallel for
  for (size_t i = 0; i < c.rows; ++i) {
#pragma omp simd
    for (size_t j = 0; j < c.columns; ++j) row(c, i)[j] = row(a, i)[j] + sign * row(b, i)[j];
  }
  return c;
}

static void strassen(Block c, Block a, Block b) {
  if (c.columns < 2 * kSmallestHalf || c.columns % 2 != 0 || c.rows % 2 != 0) {
    three_loops(c, a, b);
    return;
  }
  const Block a11 = quarter(a, 0, 0), a12 = quarter(a, 0, 1), a21 = quarter(a, 1, 0),
              a22 = quarter(a, 1, 1), b11 = quarter(b, 0, 0), b12 = quarter(b, 0, 1),
              b21 = quarter(b, 1, 0), b22 = quarter(b, 1, 1), c11 = quarter(c, 0, 0),
              c12 = quarter(c, 0, 1), c21 = quarter(c, 1, 0), c22 = quarter(c, 1, 1);
  Block s[5], t[5], m[7];
  for (int k = 0; k < 5; ++k) s[k] = new_block(a11.rows, a11.columns);
  for (int k = 0; k < 5; ++k) t[k] = new_block(b11.rows, b11.columns);
  for (int k = 0; k < 7; ++k) m[k] = new_block(c11.rows, c11.columns);
  strassen(m[0], add(s[0], a11, 1, a22), add(t[0], b11, 1, b22));
  strassen(m[1], add(s[1], a21, 1, a22), b11);
  strassen(m[2], a11, add(t[1], b12, -1, b22));
  strassen(m[3], a22, add(t[2], b21, -1, b11));
  strassen(m[4], add(s[2], a11, 1, a12), b22);
  strassen(m[5], add(s[3], a21, -1, a11), add(t[3], b11, 1, b12));
  strassen(m[6], add(s[4], a12, -1, a22), add(t[4], b21, 1, b22));
  add(c11, add(c11, add(c11, m[0], 1, m[3]), -1, m[4]), 1, m[6]);
  add(c12, m[2], 1, m[4]);
  add(c21, m[1], 1, m[3]);
  add(c22, add(c22, add(c22, m[0], -1, m[1]), 1, m[2]), 1, m[5]);
  for (int k = 0; k < 5; ++k) free(s[k].data), free(t[k].data);
  for (int k = 0; k < 7; ++k) free(m[k].data);
}

/* Small whole numbers, so that both methods are exact. */
static void fill(Block block, size_t first_row, size_t seed) {
#pragma omp parallel for
  for (size_t i = 0; i < block.rows; ++i) {
    for (size_t j = 0; j < block.columns; ++j)
      row(block, i)[j] = ((first_row + i) * seed + j * j) % 7;
  }
}

static double checksum(Block block, size_t first_row) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (size_t i = 0; i < block.rows; ++i) {
    for (size_t j = 0; j < block.columns; ++j)
      sum += row(block, i)[j] * ((first_row + i + 3 * j) % 11);
  }
  return sum;
}

int main(int argc, char** argv) {
  const long n = argc > 2 ? atol(argv[2]) : 2048;
  if (argc < 2 || n < 1 || (strcmp(argv[1], "loops") != 0 && strcmp(argv[1], "strassen") != 0)) {
    fputs("usage: multiply loops|strassen [N]\n", stderr);
    return 2;
  }
  int rank = 0, ranks = 1;
#ifdef USE_MPI
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
  const double start = omp_get_wtime();
  const size_t first_row = n * rank / ranks, rows = n * (rank + 1) / ranks - first_row;
  const Block a = new_block(rows, n), b = new_block(n, n), c = new_block(rows, n);
  fill(a, first_row, 3);
  if (rank == 0) fill(b, 0, 5);
#ifdef USE_MPI
  MPI_Bcast(b.data, n * n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
#endif
  (strcmp(argv[1], "loops") == 0 ? three_loops : strassen)(c, a, b);
  double sum = checksum(c, first_row);
#ifdef USE_MPI
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
#endif
  if (rank == 0) printf("checksum %.0f\nseconds %.4f\n", sum, omp_get_wtime() - start);
#ifdef USE_MPI
  MPI_Finalize();
#endif
  return 0;
}
