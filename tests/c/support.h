// What the cases share: a device, checks, and buffers that have a copy on the host.
#pragma once

#include <CL/cl.h>
#include <complex.h>
#include <kiln/kiln.h>
#include <stdbool.h>

extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
extern KilnHandle* handle;
extern bool has_double;
extern bool is_sweep;  // Whether to try every type and layout, each of which costs builds.

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NO_EVENTS 0, NULL, NULL

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == 0)
#define FAILS(call, status, text) CHECK((call) == (status) && has_message(text))
#define REFUSED(call, text) FAILS(call, KILN_INVALID_ARGUMENT, text)
void check(bool holds, const char* text, const char* file, int line);
bool has_message(const char* text);

// A case computes the expected elements in `host`, and compares the whole buffer, with its gaps.
typedef struct Data {
  int type;
  size_t size;
  unsigned char* host;
  cl_mem memory;
} Data;

size_t bytes_of(int type);
bool is_complex(int type);
bool can_compute(int type);

// Small random integers, whose sums and products are exact in every type.
Data make_with(int type, size_t size, cl_mem_flags flags);
Data make(int type, size_t size);
void drop(Data data);
double complex get(Data data, ptrdiff_t index);
void set(Data data, ptrdiff_t index, double complex value);
void upload(Data data);
bool is_near(Data data, double tolerance);
bool matches(Data data);

void test_gemm(void);
void test_fft(void);
void test_sort(void);
void test_scan(void);
void test_reduce(void);
void test_queues(void);
void test_refusals(void);
