/* Runs a generated kernel from plain C, on the first device there is. It links only the OpenCL loader. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "blas.h"

enum { count = 100, most_platforms = 16 };

static cl_device_id first_device(void) {
  cl_platform_id platforms[most_platforms];
  cl_uint found = 0;
  cl_device_id device = NULL;
  clGetPlatformIDs(most_platforms, platforms, &found);
  for (cl_uint i = 0; i < found && i < most_platforms; ++i) {
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS) return device;
  }
  return NULL;
}

int main(void) {
  float x[count], y[count];
  for (int i = 0; i < count; ++i) x[i] = y[i] = (float)i;

  cl_device_id device = first_device();
  if (device == NULL) {
    fputs("no OpenCL device: install a driver, such as PoCL\n", stderr);
    return 1;
  }
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const char* source = blas_saxpy.source;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  cl_int failed = clBuildProgram(program, 1, &device, blas_saxpy.build_options, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, blas_saxpy.entry, NULL);
  cl_mem device_y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof y, y, NULL);
  cl_mem device_x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, NULL);

  /* A span is a pointer, an offset and a length. */
  const cl_ulong offset = 0, length = count;
  const float a = 2;
  failed |= clSetKernelArg(kernel, 0, sizeof(cl_mem), (const void*)&device_y);
  failed |= clSetKernelArg(kernel, 1, sizeof offset, &offset);
  failed |= clSetKernelArg(kernel, 2, sizeof length, &length);
  failed |= clSetKernelArg(kernel, 3, sizeof(cl_mem), (const void*)&device_x);
  failed |= clSetKernelArg(kernel, 4, sizeof a, &a);
  const size_t group = blas_saxpy.local_size[0], items = (count + group - 1) / group * group;
  failed |= clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL);
  failed |= clEnqueueReadBuffer(queue, device_y, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL);

  clReleaseMemObject(device_x);
  clReleaseMemObject(device_y);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  for (int i = 0; i < count; ++i) failed |= y[i] != 3 * x[i];
  puts(failed ? "wrong" : "right");
  return failed != 0;
}
