// A FIR filter, as a project might have it before it meets Kiln. `in` has TAPS - 1 elements more than `out`.
#define TAPS 32
#ifndef CHUNK
#define CHUNK 1
#endif

kernel void fir(global float* out, global const float* in, constant float* weights, int n) {
  const int first = get_global_id(0) * CHUNK;
  float sums[CHUNK] = {0};
  for (int j = 0; j < TAPS; ++j) {
    for (int c = 0; c < CHUNK; ++c) sums[c] += weights[j] * in[min(first + c, n - 1) + j];
  }
  for (int c = 0; c < CHUNK && first + c < n; ++c) out[first + c] = sums[c];
}
