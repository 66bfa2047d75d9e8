// Order, events, threads and the life of queues and processes.

#include <CL/cl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif
#include <kiln/lang/lang.hpp>

#include <latch>
#include <sstream>
#include <thread>

#include "helpers.hpp"

namespace kiln::test {
namespace {

template <class Work>
void on_eight_threads(const Work& work) {
  std::latch start(8);
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int index = 0; index < 8; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      work(index);
    });
  }
}

}  // namespace

TEST_CASE("an event waits and has times") {
  const Queue queue;
  Array<int> a(queue, 1 << 16);
  Event event;
  {
    const Event original = build_adder(queue, 1).launch(grid(a.size()), a);
    event = original;
  }
  while (!event.done()) std::this_thread::yield();
  const EventTimes times = event.times();
  CHECK(times.queued <= times.submitted);
  CHECK(times.submitted <= times.started);
  CHECK(times.started < times.ended);
  CHECK(event.seconds() == doctest::Approx(static_cast<double>(times.ended - times.started) * 1e-9).scale(0));

  const Queue untimed({.profiling = false});
  Array<int> b(untimed, 1);
  CHECK_FALSE(untimed.profiling());
  check_error<UsageError>([&] { return build_adder(untimed, 1).launch(grid(1), b).seconds(); },
                          {"profiling off"});
  CHECK(build_adder(untimed.sibling(), 1).launch(grid(1), b).times().ended > 0);
}

TEST_CASE("eight threads launch one kernel from cold with one build") {
  const Queue queue;
  const detail::Generated generated =
      written("kernel void k(global int* p, int x) { p[get_global_id(0)] += x; }");
  on_eight_threads([&](int index) {
    const Queue own = index % 2 == 0 ? queue : queue.sibling();
    Array<int> a(own, 16);
    const auto add = build<Global<int>, Val<int>>(own, generated);
    for (int i = 0; i < 200; ++i) add(grid(16), a, index);
    CHECK(a.to_vector() == std::vector(16, 200 * index));
  });
  CHECK(queue.cache_statistics().builds == 1);
  CHECK(queue.cache_statistics().hits == 7);
}

TEST_CASE("eight threads record and launch one kernel from cold with one build") {
  const Queue queue;
  constexpr auto add = kernel("add", [](Builder& k, Global<int> a, Val<int> x) { a[k.global_id(0)] += x; });
  on_eight_threads([&](int index) {
    Array<int> a(queue, 16);
    for (int i = 0; i < 200; ++i) queue.launch(add, grid(16), a, index);
    CHECK(a.to_vector() == std::vector(16, 200 * index));
  });
  CHECK(queue.cache_statistics().builds == 1);
}

TEST_CASE("threads open queues and build different programs at once") {
  on_eight_threads([](int) { CHECK(Array<int>(Queue(), 1, 5)[0] == 5); });
  const Queue queue;
  on_eight_threads([&](int index) {
    Array<int> a(queue, 1);
    build_adder(queue, index % 3)(grid(1), a);
    CHECK(a[0] == index % 3);
  });
  CHECK(queue.cache_statistics().builds == 3);
}

TEST_CASE("work on the caller's out-of-order queue stays in order") {
  const Queue owner;
  cl_command_queue raw = clCreateCommandQueue(owner.native_context(), owner.device().native(),
                                              CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr);
  REQUIRE(raw != nullptr);
  {
    const Queue queue = Queue::adopt(raw);
    CHECK(queue.native() == raw);
    CHECK(queue.device() == owner.device());
    CHECK_FALSE(queue.profiling());
    const auto add = build_adder(queue, 1);
    Array<int> a(queue, 64);
    queue.finish();

    // The caller's write is held back, so anything that could overtake it would.
    cl_event gate = clCreateUserEvent(queue.native_context(), nullptr);
    const std::vector input(64, 10);
    std::vector output(64, 0);
    clEnqueueWriteBuffer(raw, a.native(), CL_FALSE, 0, 64 * sizeof(int), input.data(), 1, &gate, nullptr);
    const Event launched = add.launch(grid(64), a);
    clEnqueueReadBuffer(raw, a.native(), CL_FALSE, 0, 64 * sizeof(int), output.data(), 0, nullptr, nullptr);
    CHECK_FALSE(launched.done());
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(raw);
    CHECK(output == std::vector(64, 11));
    clReleaseEvent(gate);
  }
  CHECK(clReleaseCommandQueue(raw) == CL_SUCCESS);
  check_error<UsageError>([] { return Queue::adopt(nullptr); }, {"null cl_command_queue"});
}

TEST_CASE("an array's work stays in order when a sibling queue uses it") {
  const Queue queue;
  const Queue sibling = queue.sibling();
  const auto add = build_adder(sibling, 1);
  Array<int> a(queue, 64);
  Array<int> copy(sibling, 64);
  cl_event gate = clCreateUserEvent(queue.native_context(), nullptr);
  clEnqueueBarrierWithWaitList(queue.native(), 1, &gate, nullptr);
  a.fill(10);
  const Event launched = add.launch(grid(64), a);
  copy = a;
  a.fill(0);
  CHECK_FALSE(launched.done());
  clSetUserEventStatus(gate, CL_COMPLETE);
  CHECK(copy.to_vector() == std::vector(64, 11));
  CHECK(a.to_vector() == std::vector(64, 0));
  clReleaseEvent(gate);
}

#ifdef KILN_POCL_ICD
TEST_CASE("queues leave no handle behind") {
  // A GPU's driver takes a third of a second for each context.
  if (!in_own_process({KILN_POCL_ICD})) return;
  const auto references = [](cl_context context) {
    cl_uint count = 0;
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof(count), &count, nullptr);
    return count;
  };
  // Queues, buffers, programs and events all hold their context, so its count shows a leak of any of them.
  const Queue first;
  for (int i = 0; i < 1000; ++i) {
    cl_context context = nullptr;
    {
      const Queue queue(first.device());
      context = queue.native_context();
      clRetainContext(context);
      Array<int> a(Queue::adopt(queue.native()).sibling(), 4, uninitialized);
      if (i == 0) build_adder(queue, 1).launch(grid(4), a).wait();
    }
    // A driver's thread may let go of a finished command a moment later.
    for (int wait = 0; wait < 1000 && references(context) != 1; ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    REQUIRE(references(context) == 1);
    clReleaseContext(context);
  }
}
#endif

#ifndef _WIN32
TEST_CASE("a forked child gets an error instead of a hang") {
  const Queue queue;
  Array<int> a(queue, 1, 3);
  const auto add = build_adder(queue, 1);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const auto refused = [](const auto& action) {
      try {
        static_cast<void>(action());
      } catch (const UsageError& error) {
        return std::string(error.what()).find("fork()") != std::string::npos;
      }
      return false;
    };
    const bool all = refused([&] { add(grid(1), a); }) && refused([&] { return a[0]; }) &&
                     refused([&] { queue.finish(); }) && refused([] { return Queue(); });
    _exit(all ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(a[0] == 3);
}
#endif

TEST_CASE("the host's logger named kiln hears of queues and builds") {
  std::ostringstream heard;
  const auto logger =
      std::make_shared<spdlog::logger>("kiln", std::make_shared<spdlog::sinks::ostream_sink_mt>(heard));
  logger->set_level(spdlog::level::trace);
  spdlog::register_logger(logger);
  const Queue queue;
  build<>(queue, written("kernel void k() {}"));
  spdlog::drop("kiln");
  const std::string before = heard.str();
  check_contains(before, {"[info] new queue on", queue.device().name(), "kernel void k() {}",
                          "[debug] built kernel 'k'"});
  build_adder(queue, 1);
  CHECK(heard.str() == before);
}

}  // namespace kiln::test
