// A FIR filter, as a project might have it before it meets Kiln. `in` has TAPS - 1 elements more than `out`.
#define TAPS 32
#define CHUNK 1

kernel void fir(global float* out, global const float* in, constant float* weights, int n) {
  const int first = get_global_id(0) * CHUNK;
  for (int i = first; i < min(first + CHUNK, n); ++i) {
    float sum = 0;
    for (int j = 0; j < TAPS; ++j) sum += weights[j] * in[i + j];
    out[i] = sum;
  }
}
