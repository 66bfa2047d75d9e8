// Squares a matrix with kiln::c, on a queue and buffers that plain OpenCL has made.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <kiln/kiln.h>
#include <stdio.h>

static int square(cl_command_queue queue, cl_mem a, cl_mem c, size_t n, float* host) {
  const KilnScalar one = {1, 0}, zero = {0, 0};
  const ptrdiff_t ld = (ptrdiff_t)n;
  KilnHandle* handle = NULL;
  cl_event done = NULL;

  int status = kiln_create(queue, 0, &handle);
  if (status == KILN_SUCCESS) {
    status = kiln_gemm(handle, KILN_FLOAT, KILN_ROW_MAJOR, KILN_NO_TRANSPOSE, KILN_NO_TRANSPOSE, n, n, n, one,
                       a, 0, ld, a, 0, ld, zero, c, 0, ld, 0, NULL, &done);
  }
  if (status == KILN_SUCCESS) {
    clEnqueueReadBuffer(queue, c, CL_TRUE, 0, n * n * sizeof(float), host, 1, &done, NULL);
    clReleaseEvent(done);
  } else {
    fprintf(stderr, "%s\n", kiln_message());
  }
  kiln_destroy(handle);
  return status;
}

int main(void) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  cl_device_id device = NULL;
  clGetPlatformIDs(16, platforms, &count);
  for (cl_uint i = 0; i < count && i < 16 && device == NULL; ++i)
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

  enum { N = 6 };
  float matrix[N * N];
  for (int i = 0; i < N * N; ++i) matrix[i] = 2;
  cl_mem a = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof matrix, matrix, NULL);
  cl_mem c = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof matrix, NULL, NULL);
  int wrong = square(queue, a, c, N, matrix);
  for (int i = 0; i < N * N; ++i) wrong += matrix[i] != 4 * N;

  clReleaseMemObject(a);
  clReleaseMemObject(c);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return wrong != 0;
}
