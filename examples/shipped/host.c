/* Runs the tuned n-body kernel from C99, and checks it. It needs gravity_launch.h, gravity_launch.c and
 * OpenCL. */
#define CL_TARGET_OPENCL_VERSION 120
#include <math.h>
#include <stdio.h>

#include "gravity_launch.h"

enum { most_bodies = 3001, most_platforms = 16 };

static cl_float4 host_bodies[most_bodies], host_accel[most_bodies];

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

/* The norm of the error in the first `count` accelerations, over the norm of the right ones. */
static double relative_error(size_t count) {
  double error = 0, norm = 0;
  for (size_t i = 0; i < count; ++i) {
    double right[3] = {0, 0, 0};
    for (size_t j = 0; j < count; ++j) {
      double d[3], r2 = 0.01;
      for (int axis = 0; axis < 3; ++axis) {
        d[axis] = host_bodies[j].s[axis] - host_bodies[i].s[axis];
        r2 += d[axis] * d[axis];
      }
      for (int axis = 0; axis < 3; ++axis) right[axis] += host_bodies[j].s[3] * d[axis] / (r2 * sqrt(r2));
    }
    for (int axis = 0; axis < 3; ++axis) {
      error += pow(host_accel[i].s[axis] - right[axis], 2);
      norm += pow(right[axis], 2);
    }
  }
  return sqrt(error / norm);
}

static cl_int accelerate(gravity_launcher* launcher, cl_command_queue queue, cl_mem accel, cl_mem bodies,
                         size_t n) {
  const gravity_span out = {accel, 0, n}, in = {bodies, 0, n};
  const cl_int error = gravity_launch_nbody(launcher, queue, &n, out, in, 0, NULL, NULL);
  if (error != CL_SUCCESS) {
    fprintf(stderr, "%s\n%s", gravity_error_text(error), gravity_build_log(launcher, "nbody"));
  }
  return error;
}

int main(void) {
  const size_t counts[] = {100, most_bodies};
  for (int i = 0; i < most_bodies; ++i) {
    for (int axis = 0; axis < 3; ++axis) host_bodies[i].s[axis] = (float)sin(i * (axis + 1.5));
    host_bodies[i].s[3] = (float)(1 + i % 3) / most_bodies;
  }

  cl_device_id device = first_device();
  cl_context context = device != NULL ? clCreateContext(NULL, 1, &device, NULL, NULL, NULL) : NULL;
  gravity_launcher* launcher = NULL;
  if (gravity_create(context, device, &launcher) != CL_SUCCESS) {
    fputs("no OpenCL 1.2 device: install a driver, such as PoCL\n", stderr);
    return 1;
  }
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem bodies = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host_bodies, host_bodies, NULL);
  cl_mem accel = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host_accel, NULL, NULL);

  int failed = 0;
  for (int i = 0; i < 2 && !failed; ++i) {
    const size_t n = counts[i];
    failed = accelerate(launcher, queue, accel, bodies, n) != CL_SUCCESS ||
             clEnqueueReadBuffer(queue, accel, CL_TRUE, 0, n * sizeof(cl_float4), host_accel, 0, NULL,
                                 NULL) != CL_SUCCESS;
    if (failed) break;
    const double error = relative_error(n);
    printf("%u bodies with %s: error %.1e\n", (unsigned)n, gravity_choice_nbody(launcher, &n), error);
    failed = !(error < 1e-4);
  }

  clReleaseMemObject(accel);
  clReleaseMemObject(bodies);
  clReleaseCommandQueue(queue);
  gravity_release(launcher);
  clReleaseContext(context);
  return failed;
}
