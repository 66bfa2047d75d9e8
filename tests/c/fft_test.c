// Compares Fourier transforms with their definition.
#include <math.h>

#include "support.h"

enum { BATCH = 2, SIZE = 400 };

// The strides are between transforms, and then along three lengths, of which the first may be unused.
typedef struct Side {
  Data data;
  ptrdiff_t offset;
  ptrdiff_t strides[4];
  bool is_dense;
} Side;

static Side side_of(int type, const int* lengths, ptrdiff_t offset, ptrdiff_t step, cl_mem_flags flags) {
  const ptrdiff_t row = lengths[2] * step + (step > 1), plane = lengths[1] * row;
  const Side side = {make_with(type, SIZE, flags), offset, {lengths[0] * plane, plane, row, step}, step == 1};
  return side;
}

static ptrdiff_t place(Side side, int batch, const int* lengths, int i) {
  return side.offset + batch * side.strides[0] + i / lengths[2] / lengths[1] * side.strides[1] +
         i / lengths[2] % lengths[1] * side.strides[2] + i % lengths[2] * side.strides[3];
}

static void run(int type, int direction, int scaling, size_t rank, const int* lengths, Side in, Side out) {
  size_t given[3];
  ptrdiff_t in_strides[4] = {in.strides[0]}, out_strides[4] = {out.strides[0]};
  for (size_t d = 0; d < rank; ++d) {
    given[d] = (size_t)lengths[3 - rank + d];
    in_strides[d + 1] = in.strides[4 - rank + d];
    out_strides[d + 1] = out.strides[4 - rank + d];
  }
  KilnFftPlan* plan = NULL;
  OK(kiln_fft_create(handle, type, direction, scaling, rank, given, &plan));
  // Any wait for the queue would hang behind this event.
  cl_event gate = clCreateUserEvent(context, NULL);
  OK(kiln_fft(plan, BATCH, in.data.memory, (size_t)in.offset, in.is_dense ? NULL : in_strides,
              out.data.memory, (size_t)out.offset, out.is_dense ? NULL : out_strides, 1, &gate, NULL));
  OK(kiln_fft(plan, 0, NULL, 0, NULL, NULL, 0, NULL, NO_EVENTS));
  kiln_fft_destroy(plan);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clReleaseEvent(gate));
}

// Goes forward from a signal, and then back in the spectrum's own buffer if the type is complex.
static void there_and_back(int type, int scaling, size_t rank, const int* lengths, ptrdiff_t offset,
                           ptrdiff_t step) {
  if (!can_compute(type)) return;
  const bool is_single = type == KILN_FLOAT || type == KILN_COMPLEX_FLOAT;
  const int kept[3] = {lengths[0], lengths[1], is_complex(type) ? lengths[2] : lengths[2] / 2 + 1};
  const int points = lengths[0] * lengths[1] * lengths[2];
  const double tolerance = is_single ? 1e-3 : 1e-11;
  const Side signal = side_of(type, lengths, offset, step, CL_MEM_READ_ONLY);
  const Side spectrum =
      side_of(is_single ? KILN_COMPLEX_FLOAT : KILN_COMPLEX_DOUBLE, kept, 3, step, CL_MEM_READ_WRITE);
  run(type, KILN_FORWARD, scaling, rank, lengths, signal, spectrum);
  for (int batch = 0; batch < BATCH; ++batch) {
    for (int k = 0; k < kept[0] * kept[1] * kept[2]; ++k) {
      const int at[3] = {k / kept[2] / kept[1], k / kept[2] % kept[1], k % kept[2]};
      double complex sum = 0;
      for (int j = 0; j < points; ++j) {
        const int from[3] = {j / lengths[2] / lengths[1], j / lengths[2] % lengths[1], j % lengths[2]};
        double turns = 0;
        for (int d = 0; d < 3; ++d) turns += (double)from[d] * at[d] / lengths[d];
        sum += get(signal.data, place(signal, batch, lengths, j)) * cexp(-2 * acos(-1) * turns * I);
      }
      set(spectrum.data, place(spectrum, batch, kept, k),
          scaling == KILN_SCALE_UNITARY ? sum / sqrt(points) : sum);
    }
  }
  CHECK(is_near(spectrum.data, tolerance));

  const Side back = is_complex(type) ? spectrum : side_of(type, lengths, offset, step, CL_MEM_WRITE_ONLY);
  run(type, KILN_INVERSE, scaling, rank, lengths, spectrum, back);
  for (int i = 0; i < BATCH * points; ++i) {
    const double complex x = get(signal.data, place(signal, i / points, lengths, i % points));
    set(back.data, place(back, i / points, lengths, i % points), scaling == KILN_SCALE_NONE ? points * x : x);
  }
  CHECK(is_near(back.data, tolerance));
  drop(signal.data), drop(spectrum.data);
  if (!is_complex(type)) drop(back.data);
}

void test_fft(void) {
  static const int shapes[3][3] = {{1, 1, 4}, {1, 2, 3}, {2, 3, 4}};
  static const int types[] = {KILN_FLOAT, KILN_DOUBLE, KILN_COMPLEX_FLOAT, KILN_COMPLEX_DOUBLE};
  there_and_back(KILN_FLOAT, KILN_SCALE_INVERSE, 1, shapes[0], 1, 1);
  there_and_back(KILN_COMPLEX_DOUBLE, KILN_SCALE_UNITARY, 2, shapes[1], 2, 2);
  there_and_back(KILN_COMPLEX_DOUBLE, KILN_SCALE_NONE, 2, shapes[1], 0, 1);
  there_and_back(KILN_DOUBLE, KILN_SCALE_INVERSE, 3, shapes[2], 0, 2);
  for (int i = 0; is_sweep && i < 48; ++i) {
    const int shape = i / 4 % 3;
    there_and_back(types[i % 4], KILN_SCALE_NONE + i % 3, (size_t)shape + 1, shapes[shape], i / 12 % 2,
                   1 + i / 24);
  }
}
