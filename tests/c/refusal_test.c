// Checks the status and the message of each bad argument, and that a refused call leaves everything as it
// was.
#include <stdint.h>
#include <string.h>

#include "support.h"

static const KilnScalar one = {1, 0};

static int sort(cl_mem keys, size_t n, size_t offset, ptrdiff_t stride) {
  return kiln_sort(handle, KILN_FLOAT, KILN_ASCENDING, n, keys, offset, stride, NO_EVENTS);
}

// Two products of 2 x 4 by 4 x 3.
static int gemm(int type, int layout, int transpose, KilnScalar beta, cl_mem a, ptrdiff_t lda, cl_mem c,
                ptrdiff_t c_stride) {
  return kiln_gemm_strided_batched(handle, type, layout, KILN_NO_TRANSPOSE, transpose, 2, 3, 4, one, a, 0,
                                   lda, 0, a, 0, 4, 0, beta, c, 0, 3, c_stride, 2, NO_EVENTS);
}

static void refuse_sizes(cl_mem x) {
  REFUSED(
      sort(x, 17, 0, 1),
      "kiln_sort: argument 'keys' does not fit its buffer: a view of 17 with strides 1 and origin 0 reaches "
      "outside its 16 elements; pass a larger buffer, or correct the sizes");
  const char* const overrun = "argument 'keys' does not fit its buffer";
  REFUSED(sort(x, 16, 1, 1), overrun);
  REFUSED(sort(x, 2, 0, -1), overrun);
  REFUSED(sort(x, SIZE_MAX, 0, 1), overrun);
  REFUSED(sort(x, SIZE_MAX / 4 + 2, 0, 1), overrun);
  REFUSED(sort(x, 2, SIZE_MAX, 1), overrun);
  REFUSED(sort(x, 3, 2, PTRDIFF_MAX), overrun);
  REFUSED(sort(x, 3, 0, PTRDIFF_MIN), overrun);
  OK(sort(x, 1, 15, PTRDIFF_MIN));
  CHECK(strcmp(kiln_message(), "") == 0);
  REFUSED(sort(x, 2, 0, 0),
          "'keys' has a stride of 0, with which this call may write an element twice; give it");
  REFUSED(kiln_sort_by_key(handle, KILN_FLOAT, KILN_ASCENDING, 2, x, 0, 1, 0, x, 8, 1, NO_EVENTS),
          "argument 'value_bytes' is 0; pass the size of a value");
  REFUSED(kiln_sort_by_key(handle, KILN_FLOAT, KILN_ASCENDING, 2, x, 0, 1, SIZE_MAX, x, 0, 1, NO_EVENTS),
          "argument 'values' does not fit");
  REFUSED(kiln_dot(handle, KILN_FLOAT, 9, x, 0, 1, x, 0, 2, x, 0, NO_EVENTS), "argument 'y' does not fit");
  REFUSED(kiln_reduce(handle, KILN_FLOAT, KILN_ARGMIN, 4, x, 0, 1, x, 8, NO_EVENTS), "'result' does not fit");
  REFUSED(kiln_scan(handle, KILN_FLOAT, KILN_INCLUSIVE, 4, x, 0, 1, x, 13, 1, NO_EVENTS),
          "'out' does not fit");
}

static void refuse_products(cl_mem x, cl_mem read_only, cl_mem write_only) {
  const int rows = KILN_ROW_MAJOR, plain = KILN_NO_TRANSPOSE;
  REFUSED(
      gemm(KILN_INT32, rows, plain, one, x, 4, x, 6),
      "kiln_gemm_strided_batched: argument 'type' is 15, which this call does not take; pass KILN_HALF, ");
  REFUSED(gemm(KILN_FLOAT, plain, plain, one, x, 4, x, 6),
          "'layout' is 111, which this call does not take; pass KILN_ROW_MAJOR or KILN_COLUMN_MAJOR");
  REFUSED(gemm(KILN_FLOAT, rows, 0, one, x, 4, x, 6), "argument 'transpose_b' is 0");
  REFUSED(gemm(KILN_FLOAT, rows, plain, (KilnScalar){0, 1}, x, 4, x, 6), "'beta' has an imaginary part");
  REFUSED(gemm(KILN_FLOAT, rows, plain, one, x, 3, x, 6),
          "argument 'lda' is 3, but a stored row has 4 elements; pass at least that");
  REFUSED(gemm(KILN_FLOAT, KILN_COLUMN_MAJOR, plain, one, x, -2, x, 6), "is -2, but a stored column has 2");
  REFUSED(gemm(KILN_FLOAT, rows, plain, one, x, PTRDIFF_MAX, x, 6), "argument 'a' does not fit");
  REFUSED(gemm(KILN_FLOAT, rows, plain, one, x, 4, x, 11), "argument 'c' does not fit");
  REFUSED(gemm(KILN_FLOAT, rows, plain, one, x, 4, x, 5), "'c' has a stride of 5, with which this call may");
  REFUSED(
      gemm(KILN_FLOAT, rows, plain, one, x, 4, read_only, 6),
      "argument 'c' was made with CL_MEM_READ_ONLY, but this call writes it; make it with CL_MEM_READ_WRITE");
  REFUSED(gemm(KILN_FLOAT, rows, plain, one, x, 4, write_only, 6),
          "'c' was made with CL_MEM_WRITE_ONLY, but");
  REFUSED(gemm(KILN_FLOAT, rows, plain, one, write_only, 4, x, 6),
          "'a' was made with CL_MEM_WRITE_ONLY, but");
  if (!has_double)
    FAILS(gemm(KILN_DOUBLE, rows, plain, one, x, 4, x, 6), KILN_UNSUPPORTED, "'type' asks for double, which");
}

static void refuse_transforms(cl_mem x, cl_mem read_only) {
  const size_t lengths[] = {4, 0, (size_t)1 << 29};
  const int type = KILN_FLOAT, forward = KILN_FORWARD, scaling = KILN_SCALE_INVERSE;
  KilnFftPlan *plan = NULL, *none = NULL;
  OK(kiln_fft_create(handle, type, forward, scaling, 1, lengths, &plan));
  none = plan;
  REFUSED(kiln_fft_create(handle, KILN_HALF, forward, scaling, 1, lengths, &none), "argument 'type' is 19");
  CHECK(none == NULL);
  REFUSED(kiln_fft_create(handle, type, -1, scaling, 1, lengths, &none), "pass KILN_FORWARD or KILN_INVERSE");
  REFUSED(kiln_fft_create(handle, type, forward, 0, 1, lengths, &none), "argument 'scaling' is 0");
  REFUSED(kiln_fft_create(handle, type, forward, scaling, 4, lengths, &none), "'rank' is 4; pass 1, 2 or 3");
  REFUSED(kiln_fft_create(handle, type, forward, scaling, 1, NULL, &none), "argument 'lengths' is null");
  REFUSED(kiln_fft_create(handle, type, forward, scaling, 2, lengths, &none),
          "'lengths[1]' is 0; pass at least");
  REFUSED(kiln_fft_create(handle, type, forward, scaling, 1, lengths, NULL), "argument 'plan' is null");
  FAILS(kiln_fft_create(handle, type, forward, scaling, 1, lengths + 2, &none), KILN_UNSUPPORTED,
        "with a length of 536870912 one transform has more than the limit");

  const ptrdiff_t crowded[] = {2, 1};
  REFUSED(kiln_fft(NULL, 1, x, 0, NULL, x, 0, NULL, NO_EVENTS),
          "'plan' is null; pass one from kiln_fft_create");
  REFUSED(kiln_fft(plan, 3, x, 0, NULL, x, 0, NULL, NO_EVENTS),
          "'out' does not fit its buffer: a view of 3 x 3");
  REFUSED(kiln_fft(plan, SIZE_MAX / 4 + 1, x, 0, NULL, x, 0, NULL, NO_EVENTS), "argument 'in' does not fit");
  REFUSED(kiln_fft(plan, 2, x, 0, crowded, x, 0, crowded, NO_EVENTS), "argument 'out' has a stride of 2");
  REFUSED(kiln_fft(plan, 1, x, 0, NULL, read_only, 0, NULL, NO_EVENTS),
          "'out' was made with CL_MEM_READ_ONLY");
  kiln_fft_destroy(plan);
}

static void refuse_constants(cl_mem x) {
  REFUSED(kiln_sort(handle, KILN_COMPLEX_FLOAT, KILN_ASCENDING, 2, x, 0, 1, NO_EVENTS), "'type' is 22");
  REFUSED(kiln_sort(handle, KILN_FLOAT, 1, 2, x, 0, 1, NO_EVENTS), "pass KILN_ASCENDING or KILN_DESCENDING");
  REFUSED(kiln_scan(handle, KILN_FLOAT, KILN_SUM, 2, x, 0, 1, x, 0, 1, NO_EVENTS), "argument 'kind' is 501");
  REFUSED(kiln_scan(handle, -7, KILN_INCLUSIVE, 2, x, 0, 1, x, 0, 1, NO_EVENTS), "argument 'type' is -7");
  REFUSED(kiln_reduce(handle, KILN_FLOAT, 506, 2, x, 0, 1, x, 0, NO_EVENTS), "argument 'reduction' is 506");
  REFUSED(kiln_reduce(handle, KILN_COMPLEX_FLOAT, KILN_MAX, 2, x, 0, 1, x, 0, NO_EVENTS), "or KILN_DOUBLE");
  REFUSED(kiln_dotc(handle, KILN_INT8, 2, x, 0, 1, x, 0, 1, x, 0, NO_EVENTS), "or KILN_COMPLEX_DOUBLE");
}

static int sort_after(cl_mem keys, unsigned count, const cl_event* events, cl_event* done) {
  return kiln_sort(handle, KILN_FLOAT, KILN_ASCENDING, 16, keys, 0, 1, count, events, done);
}

static void refuse_objects(cl_mem x) {
  KilnHandle* made = handle;
  REFUSED(kiln_create(NULL, 0, &made), "kiln_create: argument 'queue' is null; pass a cl_command_queue");
  CHECK(made == NULL);
  REFUSED(kiln_create(queue, 4, &made), "argument 'flags' is 4, which has unknown bits; pass 0");
  REFUSED(kiln_create(queue, 0, NULL), "argument 'handle' is null; pass the address");
  REFUSED(kiln_release_scratch(NULL), "argument 'handle' is null; pass one from kiln_create");
  REFUSED(sort(NULL, 1, 0, 1), "argument 'keys' is null, but has elements; pass a cl_mem");

  cl_context foreign = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue foreign_queue = clCreateCommandQueue(foreign, device, 0, NULL);
  cl_mem foreign_buffer = clCreateBuffer(foreign, CL_MEM_READ_WRITE, 64, NULL, NULL);
  cl_event gate = clCreateUserEvent(context, NULL), foreign_event = clCreateUserEvent(foreign, NULL),
           done = gate;
  REFUSED(kiln_create_sibling(handle, foreign_queue, &made),
          "'queue' has another context or device than the");
  REFUSED(sort_after(foreign_buffer, 1, &gate, &done), "'keys' belongs to another context than the handle's");
  CHECK(done == NULL);
  REFUSED(sort_after(x, 1, NULL, NULL),
          "argument 'wait_list' is null; pass the events, or a wait_count of 0");
  REFUSED(sort_after(x, 2, (cl_event[]){gate, NULL}, NULL), "argument 'wait_list[1]' is null; leave it out");
  REFUSED(sort_after(x, 2, (cl_event[]){gate, foreign_event}, NULL),
          "'wait_list[1]' belongs to another context");
  OK(clFinish(queue));  // It would hang if a refused call had made the queue wait.
  OK(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES) | clSetUserEventStatus(foreign_event, CL_COMPLETE));
  FAILS(sort_after(x, 1, &gate, NULL), KILN_DEVICE_ERROR, "the command of wait_list[0] failed");
  OK(clReleaseEvent(gate) | clReleaseEvent(foreign_event) | clReleaseMemObject(foreign_buffer));
  OK(clReleaseCommandQueue(foreign_queue) | clReleaseContext(foreign));

  const cl_image_format format = {CL_RGBA, CL_FLOAT};
  const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 4};
  cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
  if (image != NULL) REFUSED(sort(image, 4, 0, 1), "argument 'keys' is an image or a pipe; pass a buffer");
  if (image != NULL) OK(clReleaseMemObject(image));
  static float host[8];
  cl_mem askew = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 16, (char*)host + 1, NULL);
  REFUSED(sort(askew, 4, 0, 1),
          "'keys' uses host memory that is not aligned for its elements; align that to 4");
  OK(clReleaseMemObject(askew));
}

// Of the drivers that the tests may run beside, only StarPU's scheduler is that old.
static void refuse_old_drivers(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  OK(clGetPlatformIDs(COUNT(platforms), platforms, &count));
  for (cl_uint i = 0; i < count && i < COUNT(platforms); ++i) {
    char name[256] = "";
    cl_device_id old = NULL;
    OK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
    if (strstr(name, "SOCL") == NULL) continue;
    OK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &old, NULL));
    cl_context its_context = clCreateContext(NULL, 1, &old, NULL, NULL, NULL);
    cl_command_queue its_queue = clCreateCommandQueue(its_context, old, 0, NULL);
    KilnHandle* made = NULL;
    FAILS(kiln_create(its_queue, 0, &made), KILN_UNSUPPORTED, "older than OpenCL 1.2; use another device");
    OK(clReleaseCommandQueue(its_queue) | clReleaseContext(its_context));
  }
}

void test_refusals(void) {
  const Data x = make(KILN_FLOAT, 16), read_only = make_with(KILN_FLOAT, 16, CL_MEM_READ_ONLY);
  const Data write_only = make_with(KILN_FLOAT, 16, CL_MEM_WRITE_ONLY);
  refuse_sizes(x.memory);
  refuse_products(x.memory, read_only.memory, write_only.memory);
  refuse_transforms(x.memory, read_only.memory);
  refuse_constants(x.memory);
  refuse_objects(x.memory);
  refuse_old_drivers();
  CHECK(matches(x) && matches(read_only) && matches(write_only));
  drop(x), drop(read_only), drop(write_only);
}
