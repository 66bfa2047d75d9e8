// The host's cost of a launch through a compiled handle. A real driver takes microseconds, and varies by more
// than the difference that is sought, so both sides call through the real loader into a driver that does
// nothing.
#include <kiln/kiln.hpp>

#include <cstdlib>
#include <memory>
#include <new>

#include "../support/null_driver.hpp"
#include "bench.hpp"
#include "samples_launch.h"

namespace {
thread_local std::size_t allocations = 0;
}

// Not inlined, or GCC would see malloc paired with delete and warn.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size != 0 ? size : 1)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }

namespace {

using namespace kiln;

constexpr auto launched_saxpy =
    kernel("saxpy", {"y", "x", "a"}, [](Builder& k, Span<float> y, Span<const float> x, Val<float> a) {
      auto i = k.global_id(0);
      k.if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
    });

/// `prepare(queue)` returns a function that launches saxpy over `y` in groups of 64.
bench::Result overhead_of(const auto& prepare) {
  constexpr int launches = 200000;
  constexpr double allowance = 0.2e-6;
  test::NullDriver driver;
  driver.set(CL_KERNEL_NUM_ARGS, cl_uint{7});
  const Queue queue = driver.queue();
  Array<float> x(queue, 1000, uninitialized), y(queue, 1000, uninitialized);
  const auto fast = queue.compile(launched_saxpy);
  const auto launch = prepare(queue);
  launch(y, x, 0.0f);
  driver.launches = driver.checksum = 0;

  const auto through_handle = [&] {
    for (int i = 0; i < launches; ++i) launch(y, x, static_cast<float>(i));
  };
  const auto raw = [&, handle = fast.native(), commands = queue.native(), raw_x = x.native(),
                    raw_y = y.native()] {
    const cl_ulong offset = 0, size = y.size();
    const std::size_t global = 1024, local = 64;
    for (int i = 0; i < launches; ++i) {
      const auto a = static_cast<float>(i);
      clSetKernelArg(handle, 0, sizeof(cl_mem), static_cast<const void*>(&raw_y));
      clSetKernelArg(handle, 1, sizeof(offset), &offset);
      clSetKernelArg(handle, 2, sizeof(size), &size);
      clSetKernelArg(handle, 3, sizeof(cl_mem), static_cast<const void*>(&raw_x));
      clSetKernelArg(handle, 4, sizeof(offset), &offset);
      clSetKernelArg(handle, 5, sizeof(size), &size);
      clSetKernelArg(handle, 6, sizeof(a), &a);
      clEnqueueNDRangeKernel(commands, handle, 1, nullptr, &global, &local, 0, nullptr, nullptr);
    }
  };

  const std::size_t before = allocations;
  through_handle();
  const std::size_t allocated = allocations - before;
  const std::size_t checksum = driver.checksum;
  raw();
  bench::require(driver.launches == 2 * std::size_t{launches} && driver.checksum == 2 * checksum,
                 "the handle and the raw calls asked different things of the driver");

  const std::vector<double> times =
      bench::best_times(10, {[&] { return bench::host_seconds(through_handle) / launches; },
                             [&] { return bench::host_seconds(raw) / launches; }});
  return {.peer = "raw OpenCL calls",
          .seconds = times[0],
          .peer_seconds = times[1],
          .target = "at most 0.2 us more, no allocation",
          .met = times[0] - times[1] <= allowance && allocated == 0,
          .figures = {{"overhead us", (times[0] - times[1]) * 1e6},
                      {"allocations", static_cast<double>(allocated)}},
          .device = "host, null driver"};
}

bench::Result measure_launch_overhead(const Queue& /*real*/) {
  return overhead_of([](const Queue& queue) {
    return [fast = queue.compile(launched_saxpy)](Array<float>& y, const Array<float>& x, float a) {
      fast(grid(y.size()).local(64), y, x, a);
    };
  });
}

bench::Result measure_tuned_overhead(const Queue& /*real*/) {
  return overhead_of([](const Queue& queue) {
    const auto make = [](int group) {
      return variant(launched_saxpy, [=](const ProblemShape& n) { return grid(n[0]).local(group); });
    };
    return [best = tuned(queue, "saxpy", search_space(param<"group">(64, 128)), make,
                         {.records = Records({.folder = ""})})](Array<float>& y, const Array<float>& x,
                                                                float a) { best(grid(y.size()), y, x, a); };
  });
}

bench::Result measure_one_line_overhead(const Queue& /*real*/) {
  bench::Result result = overhead_of([](const Queue& queue) {
    return [queue](Array<float>& y, const Array<float>& x, float a) {
      queue.launch(launched_saxpy, grid(y.size()).local(64), y, x, a);
    };
  });
  result.target.clear();
  result.met = true;
  return result;
}

/// The seconds that a real driver takes to answer what a C launcher asks at a launch of two buffers.
double seconds_of_queries(const Queue& real) {
  constexpr int launches = 200000;
  const Array<float> array(real, 1000);
  const auto ask = [queue = real.native(), memory = array.native()] {
    cl_ulong answer = 0;
    for (int i = 0; i < launches; ++i) {
      clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof answer, &answer, nullptr);
      for (int buffer = 0; buffer < 2; ++buffer) {
        for (const cl_mem_info key : {CL_MEM_CONTEXT, CL_MEM_TYPE, CL_MEM_FLAGS, CL_MEM_SIZE})
          clGetMemObjectInfo(memory, key, sizeof answer, &answer, nullptr);
      }
    }
  };
  return bench::best_times(10, {[&] { return bench::host_seconds(ask) / launches; }})[0];
}

bench::Result measure_c_overhead(const Queue& real, bool is_tuned) {
  bench::Result result = overhead_of([&](const Queue& queue) {
    cl_context context = nullptr;
    clGetCommandQueueInfo(queue.native(), CL_QUEUE_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                          nullptr);
    samples_launcher* made = nullptr;
    bench::require(samples_create(context, queue.device().native(), &made) == CL_SUCCESS,
                   "no C launcher was made");
    return [is_tuned, launcher = std::shared_ptr<samples_launcher>(made, samples_release),
            commands = queue.native()](Array<float>& y, const Array<float>& x, float a) {
      const std::size_t n = y.size();
      const samples_span to{y.native(), 0, n}, from{x.native(), 0, n};
      if (is_tuned) {
        samples_launch_tuned_saxpy(launcher.get(), commands, &n, to, from, a, 0, nullptr, nullptr);
      } else {
        samples_launch_saxpy(launcher.get(), commands, {1, {n}, {64}}, to, from, a, 0, nullptr, nullptr);
      }
    };
  });
  result.figures["real driver's queries us"] = seconds_of_queries(real) * 1e6;
  return result;
}

const bench::Add c_overhead_row("C launch overhead",
                                [](const Queue& real) { return measure_c_overhead(real, false); });
const bench::Add tuned_c_overhead_row("tuned C launch overhead",
                                      [](const Queue& real) { return measure_c_overhead(real, true); });
const bench::Add one_line_overhead_row("one-line launch overhead", measure_one_line_overhead);
const bench::Add launch_overhead_row("launch overhead", measure_launch_overhead);
const bench::Add tuned_overhead_row("tuned launch overhead", measure_tuned_overhead);

}  // namespace
