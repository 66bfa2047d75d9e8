// The part of NAME_launch.c before the kernels' tables: their types, and the system's lock.
R"c(/* Launches OpenCL kernels. Made by Kiln; do not edit. The header says how to call them. */
#if defined(_WIN32) && !defined(_CRT_SECURE_NO_WARNINGS)
#define _CRT_SECURE_NO_WARNINGS
#elif !defined(_WIN32) && !defined(__APPLE__) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200112L
#endif
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include "bundle_launch.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
typedef SRWLOCK system_mutex;
static int make_mutex(system_mutex* mutex) {
  InitializeSRWLock(mutex);
  return 1;
}
static void end_mutex(system_mutex* mutex) { (void)mutex; }
static void lock_mutex(system_mutex* mutex) { AcquireSRWLockExclusive(mutex); }
static void unlock_mutex(system_mutex* mutex) { ReleaseSRWLockExclusive(mutex); }
static void set_default(const char* name, const char* value) {
  if (getenv(name) == NULL) _putenv_s(name, value);
}
#else
#include <pthread.h>
typedef pthread_mutex_t system_mutex;
static int make_mutex(system_mutex* mutex) { return pthread_mutex_init(mutex, NULL) == 0; }
static void end_mutex(system_mutex* mutex) { pthread_mutex_destroy(mutex); }
static void lock_mutex(system_mutex* mutex) { pthread_mutex_lock(mutex); }
static void unlock_mutex(system_mutex* mutex) { pthread_mutex_unlock(mutex); }
static void set_default(const char* name, const char* value) { setenv(name, value, 0); }
#endif

enum { max_rank = 8, max_steps = 48 };

enum parameter_kind {
  value_kind,
  global_kind,
  constant_kind,
  local_kind,
  span_kind,
  view_kind,
  image_kind
};

struct parameter {
  enum parameter_kind kind;
  size_t bytes; /* Of the value, or of an element. */
  int writable;
  size_t alignment; /* In bytes, where the kernel reads the elements as vectors. */
  unsigned rank;    /* Of a view or an image. */
  char channels;    /* How the kernel sees an image's: 'f', 'i' or 'u'. */
  /* A view's extent and stride in each dimension, or CL_LONG_MIN where any will do. */
  const cl_long* fixed;
};

struct argument {
  const void* value;
  cl_ulong origin; /* How many of the elements lie before index 0. */
  cl_ulong length; /* How many the kernel may touch. */
};

enum step_op {
  constant_op,
  value_op,
  size_op,
  extent_op,
  stride_op,
  cast_op,
  add_op,
  subtract_op,
  multiply_op,
  global_id_op,
  local_id_op,
  group_id_op,
  global_size_op,
  local_size_op,
  num_groups_op
};

/* One operation of a kernel's index arithmetic. */
struct step {
  enum step_op op;
  unsigned bytes;
  int is_signed;
  unsigned left, right; /* Earlier steps. */
  unsigned argument, dimension;
  cl_ulong number;
};

/* A step that must be in range in the first work-item, and in the last. */
struct bound {
  unsigned step;
  unsigned argument;
  cl_ulong length; /* Or 0 for that of the argument. */
  cl_int error;
};

enum feature {
  has_fp16 = 1,
  has_fp64 = 2,
  has_int64 = 4,
  has_int64_atomics = 8,
  has_images = 16,
  has_volume_writes = 32,
  has_subgroups = 64,
  has_shuffles = 128,
  has_ballots = 256,
  has_subgroup_sizes = 512,
  has_ptx = 1024
};

enum math { standard_math, strict_math, fast_math };

/* One source of a kernel. Only a tuned kernel has several. */
struct variant {
  const char* configuration;
  const char* entry;
  const char** lines;
  cl_uint line_count;
  unsigned features;
  size_t subgroup_size;
  enum math math;
  size_t local_size[3];
  cl_ulong local_bytes;
  size_t argument_bytes;
  int restricts_inputs;
  int takes_sizes; /* Whether the bytes of each bare pointer follow the arguments. */
  int reports;     /* Whether a buffer for faults comes last. */
  const struct parameter* parameters;
  const struct step* steps;
  const struct bound* bounds;
  unsigned parameter_count, step_count, bound_count;
  int (*grid_at)(const size_t* shape, bundle_grid* grid); /* Returns 0 if it does not suit the shape. */
};

enum match { exact_match, nearest_shape, other_driver, related_device, no_match };
enum device_kind { other_kind, cpu_kind, gpu_kind, accelerator_kind };
enum vendor { other_vendor, amd_vendor, intel_vendor, nvidia_vendor };

/* The variant that won a search. */
struct record {
  unsigned variant;
  size_t shape[max_rank];
  const char *platform, *device, *driver;
  enum device_kind kind;
  enum vendor vendor;
  cl_uint compute_capability;
  int has_other_options;
  enum match refused; /* The closest match at which it must not run. */
};

struct kernel {
  const char* name;
  const struct variant* variants; /* The default first. */
  const struct record* records;   /* The latest first. */
  unsigned variant_count, record_count;
  unsigned rank; /* Of a tuned kernel's shape, and else 0. */
};
)c"
