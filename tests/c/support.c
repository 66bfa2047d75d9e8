// Opens a device, runs the cases that the command line names, and keeps their data.
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

cl_device_id device;
cl_context context;
cl_command_queue queue;
KilnHandle* handle;
bool has_double;
bool is_sweep;

static int checks, failures;

void check(bool holds, const char* text, const char* file, int line) {
  ++checks;
  if (holds) return;
  ++failures;
  fprintf(stderr, "%s:%d: failed: %s\n  the last message is: %s\n", file, line, text, kiln_message());
}

bool has_message(const char* text) { return strstr(kiln_message(), text) != NULL; }

size_t bytes_of(int type) {
  static const size_t bytes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 8, 16};
  return type == KILN_BFLOAT16 ? 2 : bytes[type - KILN_INT8];
}

bool is_complex(int type) { return type == KILN_COMPLEX_FLOAT || type == KILN_COMPLEX_DOUBLE; }
bool can_compute(int type) { return has_double || (type != KILN_DOUBLE && type != KILN_COMPLEX_DOUBLE); }

// These two serve 0 and the normal numbers that a half holds exactly.
static cl_half to_half(double x) {
  int exponent = 0;
  const int fraction = (int)(frexp(fabs(x), &exponent) * 2048) - 1024;
  return x == 0 ? 0 : (cl_half)((x < 0) << 15 | (exponent + 14) << 10 | fraction);
}

static double from_half(cl_half bits) {
  const double size = (bits & 0x7fff) == 0 ? 0 : ldexp(1024 + (bits & 1023), (bits >> 10 & 31) - 25);
  return bits >> 15 ? -size : size;
}

union Single {
  float number;
  cl_uint bits;
};

#define EACH_PLAIN_TYPE(F)              \
  F(KILN_INT8, cl_char);                \
  F(KILN_UINT8, cl_uchar);              \
  F(KILN_INT16, cl_short);              \
  F(KILN_UINT16, cl_ushort);            \
  F(KILN_INT32, cl_int);                \
  F(KILN_UINT32, cl_uint);              \
  F(KILN_INT64, cl_long);               \
  F(KILN_UINT64, cl_ulong);             \
  F(KILN_FLOAT, float);                 \
  F(KILN_DOUBLE, double);               \
  F(KILN_COMPLEX_FLOAT, float complex); \
  F(KILN_COMPLEX_DOUBLE, double complex)

double complex get(Data data, ptrdiff_t index) {
#define GET(constant, Type) \
  if (data.type == (constant)) return ((const Type*)data.host)[index]
  EACH_PLAIN_TYPE(GET);
  if (data.type == KILN_BFLOAT16)
    return (union Single){.bits = (cl_uint)((const cl_ushort*)data.host)[index] << 16}.number;
  return from_half(((const cl_half*)data.host)[index]);
}

void set(Data data, ptrdiff_t index, double complex value) {
#define SET(constant, Type) \
  if (data.type == (constant)) ((Type*)data.host)[index] = (Type)value
  EACH_PLAIN_TYPE(SET);
  if (data.type == KILN_HALF) ((cl_half*)data.host)[index] = to_half(creal(value));
  if (data.type == KILN_BFLOAT16)
    ((cl_ushort*)data.host)[index] = (cl_ushort)((union Single){(float)creal(value)}.bits >> 16);
}

static int random_below(int end) {
  static cl_uint state = 1;
  state = state * 1664525U + 1013904223U;
  return (int)(state >> 16) % end;
}

Data make_with(int type, size_t size, cl_mem_flags flags) {
  Data data = {type, size, malloc(size * bytes_of(type)), NULL};
  const bool is_unsigned =
      type == KILN_UINT8 || type == KILN_UINT16 || type == KILN_UINT32 || type == KILN_UINT64;
  for (ptrdiff_t i = 0; i < (ptrdiff_t)size; ++i) {
    const double real = random_below(7) - (is_unsigned ? 0 : 3), imaginary = random_below(7) - 3;
    set(data, i, real + imaginary * I);
  }
  data.memory = clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size * bytes_of(type), data.host, NULL);
  CHECK(data.memory != NULL);
  return data;
}

Data make(int type, size_t size) { return make_with(type, size, CL_MEM_READ_WRITE); }

void drop(Data data) {
  OK(clReleaseMemObject(data.memory));
  free(data.host);
}

void upload(Data data) {
  OK(clEnqueueWriteBuffer(queue, data.memory, CL_TRUE, 0, data.size * bytes_of(data.type), data.host,
                          NO_EVENTS));
}

bool is_near(Data data, double tolerance) {
  const size_t bytes = data.size * bytes_of(data.type);
  const Data found = {data.type, data.size, malloc(bytes), NULL};
  bool is_right = clEnqueueReadBuffer(queue, data.memory, CL_TRUE, 0, bytes, found.host, NO_EVENTS) == 0;
  for (ptrdiff_t i = 0; is_right && i < (ptrdiff_t)data.size; ++i) {
    const double complex x = get(found, i), y = get(data, i);
    is_right = x == y || cabs(x - y) <= tolerance || (isnan(creal(x)) && isnan(creal(y)));
    if (!is_right) {
      fprintf(stderr, "element %d of type %d is %g%+gi, not %g%+gi\n", (int)i, data.type, creal(x), cimag(x),
              creal(y), cimag(y));
    }
  }
  free(found.host);
  return is_right;
}

bool matches(Data data) { return is_near(data, 0); }

// Prefers a device with double, and takes a simulator or a scheduler only if it is alone.
static void choose_device(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  OK(clGetPlatformIDs(COUNT(platforms), platforms, &count));
  int best = -1;
  for (cl_uint i = 0; i < count && i < COUNT(platforms); ++i) {
    cl_device_id found = NULL;
    char name[256] = "";
    cl_device_fp_config doubles = 0;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &found, NULL) != CL_SUCCESS) continue;
    clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(found, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    const int rank =
        strstr(name, "SOCL") != NULL || strstr(name, "Oclgrind") != NULL ? 0 : 1 + (doubles != 0);
    if (rank <= best) continue;
    best = rank;
    device = found;
    has_double = doubles != 0;
  }
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {{"gemm", test_gemm},        {"fft", test_fft},       {"sort", test_sort},
               {"scan", test_scan},        {"reduce", test_reduce}, {"queues", test_queues},
               {"refusals", test_refusals}};
  choose_device();
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  OK(kiln_create(queue, KILN_NO_DISK_CACHE, &handle));
  if (failures != 0) return 1;

  is_sweep = argc > 1 && strcmp(argv[1], "--sweep") == 0;
  const char* const only = argc > 1 + is_sweep ? argv[1 + is_sweep] : NULL;
  const int before = checks;
  for (size_t i = 0; i < COUNT(cases); ++i) {
    if (only == NULL || strcmp(only, cases[i].name) == 0) cases[i].run();
  }
  CHECK(checks > before);

  OK(clFinish(queue));
  kiln_destroy(handle);
  OK(clReleaseCommandQueue(queue));
  OK(clReleaseContext(context));
  printf("%d of %d checks failed\n", failures, checks);
  return failures != 0;
}
