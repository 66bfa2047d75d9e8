// The part of NAME_launch.h that is the same for every bundle, whose name replaces `bundle_` and `BUNDLE_`.
R"c(/* Launches OpenCL kernels. Made by Kiln; do not edit. With bundle_launch.c, it needs only OpenCL. */
#ifndef BUNDLE_LAUNCH_H
#define BUNDLE_LAUNCH_H

#include <stddef.h>

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A function returns CL_SUCCESS, one of OpenCL's error codes, or one of these. */
enum {
  BUNDLE_ERROR_FEATURE = -7001, /* The device lacks a feature. */
  BUNDLE_ERROR_LIMIT = -7002,   /* The grid, the groups or the memory are beyond a limit. */
  BUNDLE_ERROR_GRID = -7003,    /* The grid is malformed, or its groups are not the required ones. */
  BUNDLE_ERROR_SHAPE = -7004,   /* No variant of a tuned kernel suits the shape. */
  BUNDLE_ERROR_BOUNDS = -7005,  /* A span, a view or a work-item reaches outside its memory. */
  BUNDLE_ERROR_LAYOUT = -7006,  /* An extent, a stride or an alignment is not what the kernel assumes. */
  BUNDLE_ERROR_ACCESS = -7007,  /* The kernel may not read or write an argument as it does. */
  BUNDLE_ERROR_MEMORY = -7008,  /* A cl_mem is null, of another kind, or from another context. */
  BUNDLE_ERROR_FAULT = -7009    /* A checked or recursive kernel ran, and reported a fault. */
};

/* The cause of an error, and its remedy. */
const char* bundle_error_text(cl_int error);

/* The kernels for one device of one context. Each is built at its first launch. Any number of threads may
   use a launcher at once. */
typedef struct bundle_launcher bundle_launcher;

/* Sets *launcher, to null if it fails. The launcher keeps a reference to the context. */
cl_int bundle_create(cl_context context, cl_device_id device, bundle_launcher** launcher);

/* Frees a launcher, which may be null. Launches that are queued still run. */
void bundle_release(bundle_launcher* launcher);

/* What the driver said when the kernel of this name last failed to build, or "". It lasts as long as the
   launcher. */
const char* bundle_build_log(bundle_launcher* launcher, const char* name);

/* The work-items of a launch. It is rounded up to whole groups, and the extra items run. */
typedef struct bundle_grid {
  cl_uint dimensions;
  size_t size[3];  /* A size of 0 launches nothing. */
  size_t local[3]; /* A group's size. Zeros leave it to the kernel, or else to the driver. */
} bundle_grid;

bundle_grid bundle_grid_1d(size_t x);
bundle_grid bundle_grid_2d(size_t x, size_t y);
bundle_grid bundle_grid_3d(size_t x, size_t y, size_t z);

/* A part of a buffer, counted in elements. An empty one needs no buffer. */
typedef struct bundle_span {
  cl_mem buffer;
  size_t offset;
  size_t size;
} bundle_span;

/* Element (i, j, ...) is at offset + i * strides[0] + j * strides[1] + ..., counted in elements. */
typedef struct bundle_view {
  cl_mem buffer;
  size_t offset;
  size_t extents[8];
  ptrdiff_t strides[8];
} bundle_view;

/* A struct, so that a float cannot be taken for the bits. <CL/cl_half.h> converts. */
typedef struct bundle_half {
  cl_half bits;
} bundle_half;

/* Likewise. These are the upper 16 bits of a float. */
typedef struct bundle_bfloat16 {
  cl_ushort bits;
} bundle_bfloat16;
)c"
