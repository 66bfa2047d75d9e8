// Tests events, queues that run out of order, sub-buffers and the lives of handles.
#include "support.h"

enum { N = 1000 };

static bool has_ended(cl_event event) {
  cl_int status = CL_QUEUED;
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
  return status == CL_COMPLETE;
}

static int scan_in_place(KilnHandle* with, cl_mem x, const cl_event* after, cl_event* done) {
  return kiln_scan(with, KILN_INT32, KILN_INCLUSIVE, N, x, 0, 1, x, 0, 1, after != NULL, after, done);
}

static void scan_on_host(Data x, ptrdiff_t first) {
  for (ptrdiff_t i = first + 1; i < first + N; ++i) set(x, i, get(x, i - 1) + get(x, i));
}

// The upload is on one queue and the scans are on another, so only the events order them.
static void follow_events(cl_command_queue_properties properties) {
  cl_command_queue other = clCreateCommandQueue(context, device, properties, NULL);
  KilnHandle* sibling = NULL;
  OK(kiln_create_sibling(handle, other, &sibling));
  const Data x = make(KILN_INT32, N), fresh = make(KILN_INT32, N);
  cl_event gate = clCreateUserEvent(context, NULL), copied = NULL, done = NULL;
  OK(clEnqueueCopyBuffer(queue, fresh.memory, x.memory, 0, 0, N * sizeof(cl_int), 1, &gate, &copied));
  OK(scan_in_place(sibling, x.memory, &copied, NULL));
  OK(scan_in_place(sibling, x.memory, NULL, &done));
  OK(kiln_release_scratch(sibling));
  kiln_destroy(sibling);
  CHECK(!has_ended(done));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(1, &done));
  scan_on_host(fresh, 0), scan_on_host(fresh, 0);
  CHECK(matches((Data){x.type, x.size, fresh.host, x.memory}));
  OK(clReleaseEvent(gate) | clReleaseEvent(copied) | clReleaseEvent(done) | clReleaseCommandQueue(other));
  drop(x), drop(fresh);
}

static void give_events_for_nothing(void) {
  const size_t length = 4;
  KilnFftPlan* plan = NULL;
  OK(kiln_fft_create(handle, KILN_FLOAT, KILN_FORWARD, KILN_SCALE_INVERSE, 1, &length, &plan));
  cl_event gate = clCreateUserEvent(context, NULL), done[5] = {NULL, NULL, NULL, NULL, gate};
  const KilnScalar one = {1, 0};
  OK(kiln_gemm(handle, KILN_FLOAT, KILN_ROW_MAJOR, KILN_TRANSPOSE, KILN_TRANSPOSE, 0, 0, 5, one, NULL, 0, 0,
               NULL, 0, 5, one, NULL, 0, 0, 1, &gate, &done[0]));
  OK(kiln_fft(plan, 0, NULL, 0, NULL, NULL, 0, NULL, 1, &gate, &done[1]));
  OK(kiln_sort_by_key(handle, KILN_INT8, KILN_ASCENDING, 0, NULL, 0, 2, 3, NULL, 0, 0, 1, &gate, &done[2]));
  OK(kiln_scan(handle, KILN_FLOAT, KILN_EXCLUSIVE, 0, NULL, 9, 1, NULL, 9, 2, 1, &gate, &done[3]));
  OK(kiln_sort(handle, KILN_HALF, KILN_ASCENDING, 0, NULL, 0, 1, 1, &done[4], &done[4]));
  for (size_t i = 0; i < COUNT(done); ++i) CHECK(done[i] != gate && !has_ended(done[i]));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(COUNT(done), done));
  for (size_t i = 0; i < COUNT(done); ++i) OK(clReleaseEvent(done[i]));
  OK(clReleaseEvent(gate));
  kiln_fft_destroy(plan);
}

static void work_in_a_sub_buffer(void) {
  cl_uint bits = 0;
  OK(clGetDeviceInfo(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, sizeof bits, &bits, NULL));
  const size_t first = bits / 32;
  const Data whole = make(KILN_INT32, first + N + 1);
  const cl_buffer_region region = {first * sizeof(cl_int), N * sizeof(cl_int)};
  cl_mem part = clCreateSubBuffer(whole.memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  OK(scan_in_place(handle, part, NULL, NULL));
  scan_on_host(whole, (ptrdiff_t)first);
  REFUSED(kiln_sort(handle, KILN_INT32, KILN_ASCENDING, N + 1, part, 0, 1, NO_EVENTS),
          "outside its 1000 elements");
  REFUSED(kiln_sort_by_key(handle, KILN_INT32, KILN_ASCENDING, 2, part, 0, 1, 4, whole.memory, first + 1, 1,
                           NO_EVENTS),
          "argument 'values' shares memory with 'keys'; give each its own");
  CHECK(matches(whole));
  OK(clReleaseMemObject(part));
  drop(whole);
}

static cl_uint references_to(cl_command_queue counted) {
  cl_uint count = 0;
  OK(clGetCommandQueueInfo(counted, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
  return count;
}

static void hold_the_queue_until_destroyed(void) {
  cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
  const cl_uint before = references_to(other);
  KilnHandle* own = NULL;
  OK(kiln_create(other, KILN_ALLOW_TF32 | KILN_NO_DISK_CACHE, &own));
  CHECK(references_to(other) > before);
  kiln_destroy(own);
  CHECK(references_to(other) == before);
  OK(clReleaseCommandQueue(other));
  kiln_destroy(NULL);
  kiln_fft_destroy(NULL);
}

void test_queues(void) {
  cl_command_queue_properties offered = 0;
  OK(clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL));
  follow_events(0);
  follow_events(offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  give_events_for_nothing();
  work_in_a_sub_buffer();
  hold_the_queue_until_destroyed();
}
