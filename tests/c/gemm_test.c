// Compares matrix products with three loops on the host.
#include <math.h>

#include "support.h"

enum { M = 7, N = 6, K = 9, LD = 11, STRIDE = 103, BATCH = 2, SIZE = 250 };

static ptrdiff_t place(int layout, bool is_transposed, int row, int column) {
  return (layout == KILN_ROW_MAJOR) != is_transposed ? row * LD + column : column * LD + row;
}

static double complex element(Data data, ptrdiff_t first, int layout, int transpose, int row, int column) {
  const bool is_transposed = transpose == KILN_TRANSPOSE || transpose == KILN_CONJUGATE_TRANSPOSE;
  const double complex x = get(data, first + place(layout, is_transposed, row, column));
  return transpose == KILN_CONJUGATE || transpose == KILN_CONJUGATE_TRANSPOSE ? conj(x) : x;
}

// B is the same for the whole batch.
static void multiply_batch(int type, int layout, int transpose_a, int transpose_b) {
  if (!can_compute(type)) return;
  int factors = type, sums = type;
  if (type == KILN_HALF_TO_FLOAT) factors = KILN_HALF, sums = KILN_FLOAT;
  if (type == KILN_BFLOAT16_TO_FLOAT) factors = KILN_BFLOAT16, sums = KILN_FLOAT;
  if (type == KILN_INT8_TO_INT32) factors = KILN_INT8, sums = KILN_INT32;
  const Data a = make_with(factors, SIZE, CL_MEM_READ_ONLY), b = make(factors, SIZE), c = make(sums, SIZE);
  const KilnScalar alpha = {2, is_complex(type) ? 1 : 0}, beta = {-1, is_complex(type) ? 3 : 0};
  OK(kiln_gemm_strided_batched(handle, type, layout, transpose_a, transpose_b, M, N, K, alpha, a.memory, 1,
                               LD, STRIDE, b.memory, 2, LD, 0, beta, c.memory, 3, LD, STRIDE, BATCH,
                               NO_EVENTS));
  for (int i = 0; i < BATCH * M * N; ++i) {
    const int first = i / (M * N) * STRIDE, row = i / N % M, column = i % N;
    double complex sum = 0;
    for (int j = 0; j < K; ++j)
      sum +=
          element(a, 1 + first, layout, transpose_a, row, j) * element(b, 2, layout, transpose_b, j, column);
    const ptrdiff_t at = 3 + first + place(layout, false, row, column);
    set(c, at, (alpha.real + alpha.imag * I) * sum + (beta.real + beta.imag * I) * get(c, at));
  }
  CHECK(matches(c));
  drop(a), drop(b), drop(c);
}

static int square(Data a, Data c, double beta, size_t k) {
  return kiln_gemm(handle, KILN_FLOAT, KILN_ROW_MAJOR, KILN_NO_TRANSPOSE, KILN_NO_TRANSPOSE, N, N, k,
                   (KilnScalar){1, 0}, a.memory, 0, N, a.memory, 0, N, (KilnScalar){beta, 0}, c.memory, 0, N,
                   NO_EVENTS);
}

static void square_in_place_and_into_write_only_memory(void) {
  const Data a = make(KILN_FLOAT, (size_t)N * N), c = make_with(KILN_FLOAT, a.size, CL_MEM_WRITE_ONLY);
  set(c, 0, NAN);
  upload(c);
  OK(square(a, c, 0, N));
  OK(square(a, a, 0, N));
  for (int i = 0; i < N * N; ++i) {
    double complex sum = 0;
    for (int j = 0; j < N; ++j) sum += get(a, i / N * N + j) * get(a, j * N + i % N);
    set(c, i, sum);
  }
  CHECK(matches(c));
  for (int i = 0; i < N * N; ++i) set(a, i, get(c, i));
  CHECK(matches(a));

  OK(square((Data){0}, a, 2, 0));  // With k = 0, the factors need no buffers.
  for (int i = 0; i < N * N; ++i) set(a, i, 2 * get(a, i));
  CHECK(matches(a));
  drop(a), drop(c);
}

void test_gemm(void) {
  static const int types[] = {
      KILN_COMPLEX_FLOAT,  KILN_HALF_TO_FLOAT,     KILN_FLOAT,        KILN_HALF, KILN_DOUBLE,
      KILN_COMPLEX_DOUBLE, KILN_BFLOAT16_TO_FLOAT, KILN_INT8_TO_INT32};
  for (size_t t = 0; t < COUNT(types); ++t) {
    for (int form = 0; form < (is_sweep || t == 0 ? 32 : 1); ++form) {
      multiply_batch(types[t], KILN_ROW_MAJOR + form % 2, KILN_NO_TRANSPOSE + form / 2 % 4,
                     KILN_NO_TRANSPOSE + form / 8);
    }
  }
  square_in_place_and_into_write_only_memory();
}
