// Compares sorts, scans and reductions with loops on the host.
#include <math.h>
#include <string.h>

#include "support.h"

enum { N = 300, SIZE = 6 * N + 20 };

static ptrdiff_t start_for(ptrdiff_t stride) { return stride < 0 ? 2 - stride * N : 2; }

// The least number that is negative if its bits are taken for a signed integer's.
static void plant_top_bit(Data data, ptrdiff_t at) {
  if (data.type == KILN_UINT8 || data.type == KILN_UINT16 || data.type == KILN_UINT32 ||
      data.type == KILN_UINT64)
    set(data, at, ldexp(1, 8 * (int)bytes_of(data.type) - 1));
}

static void swap_bytes(unsigned char* a, unsigned char* b, size_t bytes) {
  unsigned char kept[16];
  memcpy(kept, a, bytes), memcpy(a, b, bytes), memcpy(b, kept, bytes);
}

// Keys and values have one stride. With no `value_bytes`, only keys are sorted.
static void sort_pairs(Data keys, Data values, int order, ptrdiff_t stride, size_t value_bytes,
                       ptrdiff_t gap) {
  const ptrdiff_t first = start_for(stride), width = (ptrdiff_t)value_bytes;
  plant_top_bit(keys, first + 5 * stride);
  upload(keys);
  OK(value_bytes == 0
         ? kiln_sort(handle, keys.type, order, N, keys.memory, (size_t)first, stride, NO_EVENTS)
         : kiln_sort_by_key(handle, keys.type, order, N, keys.memory, (size_t)first, stride, value_bytes,
                            values.memory, (size_t)(first + gap), stride, NO_EVENTS));
  for (ptrdiff_t i = 1; i < N; ++i) {
    for (ptrdiff_t at = first + i * stride; at != first; at -= stride) {
      const double key = creal(get(keys, at)), before = creal(get(keys, at - stride));
      if (order == KILN_ASCENDING ? before <= key : before >= key) break;
      set(keys, at, before), set(keys, at - stride, key);
      swap_bytes(values.host + (at + gap) * width, values.host + (at + gap - stride) * width, value_bytes);
    }
  }
  CHECK(matches(keys) && matches(values));
}

static void sort_apart(int type, int order, ptrdiff_t stride, size_t value_bytes) {
  const Data keys = make(type, SIZE), values = make(KILN_UINT8, (size_t)SIZE * 16);
  sort_pairs(keys, values, order, stride, value_bytes, 0);
  drop(keys), drop(values);
}

void test_sort(void) {
  sort_apart(KILN_INT32, KILN_ASCENDING, 1, 0);
  sort_apart(KILN_UINT32, KILN_DESCENDING, -3, 0);
  sort_apart(KILN_INT32, KILN_DESCENDING, 2, 6);
  sort_apart(KILN_HALF, KILN_DESCENDING, 1, 0);
  sort_apart(KILN_BFLOAT16, KILN_DESCENDING, 1, 0);
  const Data pairs = make(KILN_FLOAT, SIZE);
  sort_pairs(pairs, pairs, KILN_ASCENDING, 2, sizeof(float), 1);
  drop(pairs);
  static const size_t value_bytes[] = {0, 1, 2, 4, 8, 12, 16};
  for (int type = KILN_INT8; is_sweep && type <= KILN_DOUBLE; ++type) {
    sort_apart(type, KILN_ASCENDING, -2, 0);
    sort_apart(type, KILN_DESCENDING, 1 + type % 2, value_bytes[type % 7]);
  }
}

static const int summable[] = {KILN_FLOAT,  KILN_INT32,  KILN_UINT32,        KILN_INT64,
                               KILN_UINT64, KILN_DOUBLE, KILN_COMPLEX_FLOAT, KILN_COMPLEX_DOUBLE};

// The results go to `out`, `gap` elements further than the input starts.
static void scan_into(Data x, Data out, int kind, ptrdiff_t x_stride, ptrdiff_t out_stride, ptrdiff_t gap) {
  const ptrdiff_t from = start_for(x_stride), to = start_for(out_stride) + gap;
  OK(kiln_scan(handle, x.type, kind, N, x.memory, (size_t)from, x_stride, out.memory, (size_t)to, out_stride,
               NO_EVENTS));
  double complex sums[N + 1] = {0};
  for (ptrdiff_t i = 0; i < N; ++i) sums[i + 1] = sums[i] + get(x, from + i * x_stride);
  for (ptrdiff_t i = 0; i < N; ++i) set(out, to + i * out_stride, sums[i + (kind == KILN_INCLUSIVE)]);
  CHECK(matches(out));
}

void test_scan(void) {
  for (size_t t = 0; t < (is_sweep ? 6 : 2); ++t) {
    if (!can_compute(summable[t])) continue;
    const Data x = make(summable[t], SIZE), out = make_with(x.type, SIZE, CL_MEM_WRITE_ONLY);
    if (is_sweep || t == 0) scan_into(x, out, KILN_EXCLUSIVE, -2, 3, 0);
    if (is_sweep || t == 1) scan_into(x, out, KILN_INCLUSIVE, 1, 1, 0);
    if (is_sweep || t == 1) scan_into(x, x, KILN_INCLUSIVE, 1, 1, 1);
    if (is_sweep) scan_into(x, x, KILN_EXCLUSIVE, 1, 1, 0);
    drop(x), drop(out);
  }
}

static int sum_type(int type) {
  return type == KILN_INT32 ? KILN_INT64 : type == KILN_UINT32 ? KILN_UINT64 : type;
}

static void reduce_vector(int type, int reduction, ptrdiff_t stride) {
  if (!can_compute(type)) return;
  const bool is_index = reduction == KILN_ARGMIN || reduction == KILN_ARGMAX;
  const bool seeks_least = reduction == KILN_MIN || reduction == KILN_ARGMIN;
  const int result_type = is_index ? KILN_UINT64 : reduction == KILN_SUM ? sum_type(type) : type;
  const Data x = make(type, SIZE), result = make_with(result_type, 3, CL_MEM_WRITE_ONLY);
  const ptrdiff_t first = start_for(stride);
  if (reduction != KILN_SUM || type == KILN_UINT32)
    plant_top_bit(x, first + 70 * stride), plant_top_bit(x, first + 90 * stride);
  upload(x);
  OK(kiln_reduce(handle, type, reduction, N, x.memory, (size_t)first, stride, result.memory, 1, NO_EVENTS));
  double complex sum = 0;
  ptrdiff_t best = 0;
  for (ptrdiff_t i = 0; i < N; ++i) {
    const double complex value = get(x, first + i * stride);
    const double lead = creal(value - get(x, first + best * stride));
    if (seeks_least ? lead < 0 : lead > 0) best = i;
    sum += value;
  }
  set(result, 1, is_index ? (double)best : reduction == KILN_SUM ? sum : get(x, first + best * stride));
  CHECK(matches(result));
  drop(x), drop(result);
}

static void dot_vectors(int type, bool conjugates) {
  if (!can_compute(type)) return;
  const Data x = make(type, SIZE), y = make(type, SIZE), result = make(sum_type(type), 3);
  OK((conjugates ? kiln_dotc : kiln_dot)(handle, type, N, x.memory, 1, 2, y.memory, N, -1, result.memory, 2,
                                         NO_EVENTS));
  double complex sum = 0;
  for (ptrdiff_t i = 0; i < N; ++i)
    sum += (conjugates ? conj(get(x, 1 + 2 * i)) : get(x, 1 + 2 * i)) * get(y, N - i);
  set(result, 2, sum);
  CHECK(matches(result));
  drop(x), drop(y), drop(result);
}

static void reduce_nothing_and_nans(void) {
  const Data x = make(KILN_FLOAT, N), index = make(KILN_UINT64, 2);
  set(x, 7, NAN), set(index, 0, 5);
  upload(x), upload(index);
  OK(kiln_reduce(handle, KILN_FLOAT, KILN_ARGMAX, 0, NULL, 0, 1, index.memory, 0, NO_EVENTS));
  OK(kiln_reduce(handle, KILN_FLOAT, KILN_ARGMAX, N, x.memory, 0, 1, index.memory, 1, NO_EVENTS));
  OK(kiln_reduce(handle, KILN_FLOAT, KILN_MIN, N, x.memory, 0, 1, x.memory, 0, NO_EVENTS));
  OK(kiln_reduce(handle, KILN_FLOAT, KILN_MIN, 0, NULL, 0, 1, x.memory, 1, NO_EVENTS));
  set(index, 0, 0), set(index, 1, 7), set(x, 0, NAN), set(x, 1, INFINITY);
  CHECK(matches(x) && matches(index));
  drop(x), drop(index);
}

void test_reduce(void) {
  reduce_vector(KILN_UINT32, KILN_SUM, 3);
  reduce_vector(KILN_INT32, KILN_MAX, -1);
  reduce_vector(KILN_DOUBLE, KILN_ARGMIN, -2);
  dot_vectors(KILN_INT64, false);
  dot_vectors(KILN_COMPLEX_FLOAT, false);
  dot_vectors(KILN_COMPLEX_FLOAT, true);
  reduce_nothing_and_nans();
  for (size_t t = 0; is_sweep && t < COUNT(summable); ++t) {
    for (int reduction = KILN_SUM; reduction <= (is_complex(summable[t]) ? KILN_SUM : KILN_ARGMAX);
         ++reduction)
      reduce_vector(summable[t], reduction, reduction % 2 == 0 ? 1 : -3);
    reduce_vector(summable[t], KILN_SUM, 0);
    dot_vectors(summable[t], false);
    dot_vectors(summable[t], true);
  }
}
