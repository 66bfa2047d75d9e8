// The caller's contexts, queues, events and buffers, and memory mapped to the host.

#include <CL/cl.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

#include "helpers.hpp"
#include "support/gate.hpp"

namespace kiln::test {
namespace {

Array<int> callers_array(const Queue& queue, cl_mem_flags flags, std::size_t size, int* host = nullptr) {
  cl_mem buffer = clCreateBuffer(queue.native_context(), flags, size * sizeof(int), host, nullptr);
  Array<int> array = Array<int>::adopt(queue, buffer, size);
  clReleaseMemObject(buffer);
  return array;
}

}  // namespace

TEST_CASE("the manual's work waits for the caller's events and hands one back") {
  const Queue owner;
  for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
    cl_command_queue raw =
        clCreateCommandQueue(owner.native_context(), owner.device().native(), order, nullptr);
    const Queue queue = owner.sibling(raw);
    clReleaseCommandQueue(raw);
    const auto add = build_adder(queue, 1);
    Array<int> x(queue, 64), y(queue, 64);
    queue.finish();

    const Gate gate(queue);
    const std::vector input(64, 10);
    cl_event uploaded = nullptr;
    clEnqueueWriteBuffer(owner.native(), x.native(), CL_FALSE, 0, 64 * sizeof(int), input.data(), 1,
                         std::array{gate.event.native()}.data(), &uploaded);

    queue.depend_on(uploaded);  // the caller's cl_event; the host goes on
    y = x;
    add(grid(y.size()), y);
    cl_event done = queue.marker().release();  // the caller's to release

    clReleaseEvent(uploaded);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    CHECK_FALSE(Event::adopt(done).done());
    gate.open();
    std::vector output(64, 0);
    clEnqueueReadBuffer(owner.native(), y.native(), CL_TRUE, 0, 64 * sizeof(int), output.data(), 1, &done,
                        nullptr);
    CHECK(output == std::vector(64, 11));
    CHECK(clReleaseEvent(done) == CL_SUCCESS);
  }
  CHECK(owner.cache_statistics().builds == 1);
}

TEST_CASE("a fill with elements of an odd size is only queued") {
  const Queue queue;
  std::array<std::uint8_t, 301> value{};
  std::iota(value.begin(), value.end(), std::uint8_t{1});
  Array<decltype(value)> a(queue, 5);
  const Gate gate(queue);
  queue.depend_on(gate.event);
  a.fill(value);
  gate.open();
  CHECK(a.to_vector() == std::vector(5, value));
}

TEST_CASE("a queue waits for every event of a list and names a wrong one") {
  const Queue queue, other;
  const Gate first(queue), second(queue), failed(queue);
  queue.depend_on(Event());
  queue.depend_on(std::vector<cl_event>());
  queue.depend_on({first.event.native(), nullptr, second.event.native()});
  const Event done = queue.marker();
  first.open();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK_FALSE(done.done());
  second.open();
  done.wait();

  check_error<UsageError>([&] { other.depend_on(done); }, {"another context", "on the host"});
  clSetUserEventStatus(failed.event.native(), CL_OUT_OF_RESOURCES);
  check_error<DeviceError>([&] { queue.depend_on(failed.event); }, {"depend_on", "CL_OUT_OF_RESOURCES"});
  check_error<DeviceError>([&] { failed.event.wait(); }, {"CL_OUT_OF_RESOURCES"});
  CHECK(Array<int>(queue, 1, 5)[0] == 5);
  check_error<UsageError>([&] { return queue.sibling(other.native()); }, {"another context", "Queue::adopt"});
}

TEST_CASE("an event may outlive the caller's reference to its queue") {
  const Queue queue;
  const Gate gate(queue);
  cl_command_queue raw = clCreateCommandQueue(queue.native_context(), queue.device().native(), 0, nullptr);
  cl_event marker = nullptr;
  clEnqueueMarkerWithWaitList(raw, 1, std::array{gate.event.native()}.data(), &marker);
  const Event orphan(marker);
  // Some drivers' last release waits for the queue's work.
  std::atomic<bool> released = false;
  const std::jthread owner([&] { released = clReleaseCommandQueue(raw) == CL_SUCCESS; });
  for (int wait = 0; wait < 1000 && !released; ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));

  CHECK_NOTHROW(queue.depend_on(orphan));
  CHECK_FALSE(orphan.done());
  gate.open();
  queue.finish();
  CHECK(orphan.done());
  check_error<UsageError>([&] { return gate.event.seconds(); }, {"a user event"});
}

TEST_CASE("a queue in the caller's context outlives the caller's reference") {
  cl_device_id device = default_device().native();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  const Queue queue = Queue::adopt(context, device, {.profiling = false});
  clReleaseContext(context);
  CHECK(queue.native_context() == context);
  CHECK_FALSE(queue.profiling());
  Array<int> a(queue, 1, 2);
  build_adder(queue, 1)(grid(1), a);
  CHECK(a[0] == 3);
  check_error<UsageError>([&] { return Queue::adopt(nullptr, device); }, {"null cl_context"});
  check_error<UsageError>([&] { return Queue::adopt(context, nullptr); }, {"null cl_device_id"});
}

#ifdef KILN_POCL_ICD
TEST_CASE("a context takes its own sub-device and no other device") {
  if (!in_own_process({KILN_POCL_ICD}, {"POCL_DEVICES=pthread basic", "POCL_MAX_PTHREAD_COUNT=2"})) return;
  const std::vector<Device> all = devices();
  const Queue queue(all.at(0));
  check_error<UsageError>([&] { return Queue::adopt(queue.native_context(), all.at(1).native()); },
                          {all[1].name(), "not in the context"});
  const cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_device_id parts[2] = {};
  REQUIRE(clCreateSubDevices(all[0].native(), halves, 2, parts, nullptr) == CL_SUCCESS);
  const Queue half = Queue::adopt(clCreateContext(nullptr, 1, parts, nullptr, nullptr, nullptr), parts[0]);
  clReleaseContext(half.native_context());
  for (cl_device_id part : parts) clReleaseDevice(part);
  CHECK(half.target().compute_units == 1);
  CHECK(Array<int>(half, 1, 5)[0] == 5);
}
#endif

TEST_CASE("a buffer that the host may not touch is read and written through a copy") {
  const Queue queue;
  for (const cl_mem_flags flags : {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY}) {
    Array<int> a = callers_array(queue, flags, 3);
    a = {1, 2, 3};
    a.set(1, 7);
    CHECK(a.to_vector() == std::vector{1, 7, 3});
    check_error<UsageError>([&] { return a.map(); }, {"CL_MEM_HOST_", "read()"});
  }
}

TEST_CASE("the caller's image is adopted with its size and format") {
  const Queue queue;
  const std::vector<std::uint8_t> bytes{1, 2, 3, 4, 5, 6, 7, 8};
  const auto adopted = Image<float, 2>::adopt(
      queue, Image<float, 2>(queue, {1, 2}, {Channels::rgba, ChannelType::unorm8}, bytes).native());
  CHECK(adopted.size(1) == 2);
  CHECK(adopted.format().type == ChannelType::unorm8);
  CHECK(adopted.to_vector<std::uint8_t>() == bytes);
  check_error<UsageError>([&] { return Image<float, 3>::adopt(queue, adopted.native()); },
                          {"not a 3-D image"});
  check_error<UsageError>([&] { return Image<int, 2>::adopt(queue, adopted.native()); }, {"Image<float, 2>"});
  check_error<UsageError>([&] { return Image<float, 2>::adopt(Queue(), adopted.native()); },
                          {"another context"});
}

TEST_CASE("the flags of the caller's image are honoured") {
  const Queue queue;
  const auto image_with = [&](cl_mem_flags flags) {
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    cl_image_desc description{};
    description.image_type = CL_MEM_OBJECT_IMAGE2D;
    description.image_width = 1;
    description.image_height = 2;
    cl_mem raw = clCreateImage(queue.native_context(), flags, &format, &description, nullptr, nullptr);
    auto image = Image<float, 2>::adopt(queue, raw);
    clReleaseMemObject(raw);
    return image;
  };
  const std::vector<float> pixels{1, 2, 3, 4, 5, 6, 7, 8};
  for (const cl_mem_flags flags : {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY}) {
    auto image = image_with(flags);
    image.write(pixels);
    CHECK(image.to_vector() == pixels);
  }
  const auto reads =
      build<Texture<const float, 2>>(queue, written("kernel void k(read_only image2d_t in) {}"));
  check_error<UsageError>([&] { reads(grid(1), image_with(CL_MEM_WRITE_ONLY)); },
                          {"'first'", "CL_MEM_WRITE_ONLY"});
}

TEST_CASE("a buffer that kernels may only write is not read by one") {
  const Queue queue;
  cl_mem raw = clCreateBuffer(queue.native_context(), CL_MEM_WRITE_ONLY, sizeof(int), nullptr, nullptr);
  const auto adopted = Array<int>::adopt(queue, raw, 1);
  clReleaseMemObject(raw);
  const auto reads = build<Global<const int>>(queue, written("kernel void k(global const int* in) {}"));
  check_error<UsageError>([&] { reads(grid(1), adopted); }, {"'first'", "CL_MEM_WRITE_ONLY"});
}

TEST_CASE("the limit on constant memory counts all of the caller's buffer") {
  const Queue queue;
  const Array<std::int8_t> big(queue, queue.device().limits().constant_memory + 1);
  const auto take = build<Constant<std::int8_t>>(queue, written("kernel void k(constant char* table) {}"));
  check_error<LimitError>([&] { take(grid(1), Array<std::int8_t>::adopt(queue, big.native(), 1)); },
                          {"'first'", std::to_string(big.size()) + " bytes of constant"});
}

TEST_CASE("the manual's mapping gives the host the elements") {
  const Queue queue;
  Array<int> a(queue, 6);
  {
    auto host = a.map(uninitialized);
    std::iota(host.begin(), host.end(), 0);
  }  // the device has them again
  build_adder(queue, 10)(grid(6), a);
  for (int& element : a.slice(4, 6).map()) element *= 2;
  CHECK(std::ranges::equal(std::as_const(a).map(), std::vector{10, 11, 12, 13, 28, 30}));
  CHECK(Array<int>(queue, 0).map().empty());

  auto survivor = Array<int>(queue, 2, 5).map();
  auto moved = std::move(survivor);
  CHECK(Array<int>(queue, moved)[1] == 5);
  moved.unmap();
  CHECK(moved.empty());

  // What is mapped is the caller's own memory, and not a copy.
  alignas(4096) int own[16] = {};
  Array<int> shared = callers_array(queue, CL_MEM_USE_HOST_PTR, 16, own);
  shared.fill(3);
  const auto host = shared.slice(4, 8).map();
  CHECK(host.data() == own + 4);
  CHECK(host[0] == 3);
}

TEST_CASE("a mapped array is refused to whatever would race with the host") {
  const Queue queue;
  Array<int> a(queue, 4, 1), b(queue, 4);
  const auto add = build_adder(queue, 1);
  const std::initializer_list<std::string> reason{"is mapped", "unmap()"};
  auto reading = std::as_const(a).map();
  CHECK(std::as_const(a).map()[0] == 1);
  b = a;
  check_error<UsageError>([&] { add(grid(4), a); }, {"kernel 'k'", "'first'", "is mapped"});
  check_error<UsageError>([&] { a.fill(0); }, reason);
  check_error<UsageError>([&] { a.set(0, 0); }, reason);
  check_error<UsageError>([&] { a = b; }, reason);
  check_error<UsageError>([&] { return a.map(); }, reason);
  reading.unmap();

  auto writing = a.map();
  check_error<UsageError>([&] { return a[0]; }, reason);
  check_error<UsageError>([&] { b = a; }, reason);
  check_error<UsageError>([&] { return std::as_const(a).map(); }, reason);
  writing.unmap();
  add(grid(4), a);
  CHECK(a.to_vector() == std::vector(4, 2));
}

}  // namespace kiln::test
