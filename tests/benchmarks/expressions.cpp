// The statement z = a * x + sin(y): its speed on the device, and its cost on the host.
#include <kiln/array/assignment.hpp>

#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

#include <cmath>
#include <numeric>

#include "../support/null_driver.hpp"
#include "bench.hpp"
#include "cuda/cuda.hpp"

namespace {

using namespace kiln;

class FusedStatement {
 public:
  FusedStatement(const Queue& queue, std::size_t size)
      : x_(queue, ramp(size, 1013)), y_(queue, ramp(size, 631)), z_(queue, size) {}

  [[nodiscard]] double bytes() const { return 3.0 * sizeof(float) * static_cast<double>(z_.size()); }

  /// How many statements are queued between two readings of the clock.
  [[nodiscard]] int batch() const {
    if (bench::is_gpu(z_.queue())) return z_.size() > (1U << 20U) ? 5 : 100;
    return z_.size() > (1U << 16U) ? 1 : 20;
  }

  std::function<double()> by_kiln() {
    return timed("Kiln", [this] { z_ = 2.0F * x_ + sin(y_); });
  }

  std::function<double()> by_boost() {
    namespace compute = boost::compute;
    BOOST_COMPUTE_FUNCTION(float, statement, (float x, float y), { return 2.0f * x + sin(y); });
    const auto shared = [](const Array<float>& array) { return compute::buffer(array.native()); };
    return timed("Boost.Compute",
                 [statement, size = z_.size(), x = shared(x_), y = shared(y_), z = shared(z_),
                  commands = compute::command_queue(z_.queue().native())]() mutable {
                   using Iterator = compute::buffer_iterator<float>;
                   compute::transform(Iterator(x, 0), Iterator(x, size), Iterator(y, 0), Iterator(z, 0),
                                      statement, commands);
                 });
  }

 private:
  static float ramp_at(std::size_t i, std::size_t period) { return 0.01F * static_cast<float>(i % period); }

  static std::vector<float> ramp(std::size_t size, std::size_t period) {
    std::vector<float> values(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = ramp_at(i, period);
    return values;
  }

  /// Checks every element that `enqueue` writes, and makes a contender of it.
  std::function<double()> timed(const std::string& who, const std::function<void()>& enqueue) {
    z_.fill(-9);
    enqueue();
    std::vector<float> sines = ramp(631, 631);
    for (float& angle : sines) angle = std::sin(angle);
    const std::vector<float> got = z_.to_vector();
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < got.size(); ++i)
      wrong += std::fabs(got[i] - (2 * ramp_at(i, 1013) + sines[i % 631])) <= 1e-5F ? 0 : 1;
    bench::require(wrong == 0, who + " computed the statement wrongly");
    return bench::batched(batch(), enqueue, [this] { z_.queue().finish(); });
  }

  Array<float> x_, y_, z_;
};

bench::Result statement_against_boost(const Queue& queue, unsigned exponent) {
  FusedStatement statement(queue, std::size_t{1} << exponent);
  const std::vector<double> times = bench::best_times(7, {statement.by_kiln(), statement.by_boost()});
  return bench::Result{.peer = "Boost.Compute",
                       .seconds = times[0],
                       .peer_seconds = times[1],
                       .figures = {{"GB/s", statement.bytes() / times[0] / 1e9}}}
      .at_least(1);
}

const bench::Add expression_small_row("expression, 2^16",
                                      [](const Queue& queue) { return statement_against_boost(queue, 16); });
const bench::Add expression_medium_row("expression, 2^20",
                                       [](const Queue& queue) { return statement_against_boost(queue, 20); });
const bench::Add expression_large_row("expression, large", [](const Queue& queue) {
  return statement_against_boost(queue, bench::is_gpu(queue) ? 28 : 24);
});

bench::Result transpose_against_copy(const Queue& queue) {
  const std::size_t rows = bench::is_gpu(queue) ? 16000 : 4000, columns = bench::is_gpu(queue) ? 16384 : 4096;
  std::vector<std::uint32_t> host(rows * columns);
  std::iota(host.begin(), host.end(), 0U);
  const Array<std::uint32_t> x(queue, host);
  Array<std::uint32_t> turned(queue, x.size()), copied(queue, x.size());
  const auto timed = [&](const std::function<void()>& work) {
    return bench::batched(5, work, [&] { queue.finish(); });
  };
  const std::vector<double> times = bench::best_times(
      5, {timed([&] { view(turned, {columns, rows}) = view(x, {rows, columns}).transposed(); }),
          timed([&] { copied = Expression(x); })});
  bench::require(copied.to_vector() == host, "the copy is wrong");
  host = turned.to_vector();
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < host.size(); ++i) wrong += host[i] == i % rows * columns + i / rows ? 0 : 1;
  bench::require(wrong == 0, "the transpose is wrong");
  return {.peer = "Kiln's plain copy",
          .seconds = times[0],
          .peer_seconds = times[1],
          .figures = {{"GB/s", 8.0 * static_cast<double>(x.size()) / times[0] / 1e9}}};
}

const bench::Add expression_transposed_row("expression, transposed", transpose_against_copy);

#ifdef KILN_BENCH_CUDA
// A copy moves two arrays and the statement three, so the copy's time is scaled to the same bytes.
bench::Result statement_against_copy(const Queue& queue) {
  constexpr std::size_t size = std::size_t{1} << 28U;
  FusedStatement statement(queue, size);
  const std::vector<float> host(size, 1.5F);
  const bench::cuda::Memory from(host), to(from.bytes());
  const std::vector<double> times = bench::best_times(
      7, {statement.by_kiln(),
          bench::batched(statement.batch(), [&] { to.copy_from(from); }, bench::cuda::finish)});
  bench::require(to.to_vector<float>() == host, "cudaMemcpy did not copy");
  return bench::Result{.peer = "cudaMemcpy, per byte",
                       .seconds = times[0],
                       .peer_seconds = times[1] * 1.5,
                       .figures = {{"GB/s", statement.bytes() / times[0] / 1e9}}}
      .at_least(0.97);
}

const bench::Add expression_copy_row("expression, bandwidth", statement_against_copy,
                                     bench::Devices::gpu_only);
#endif

// Both sides call a driver that does nothing, as for the launch overhead.
bench::Result statement_on_the_host(const Queue& /*real*/) {
  constexpr int launches = 500;  // Few enough that some round is not interrupted.
  constexpr double allowance = 1e-6;
  constexpr cl_uint arguments = 11;
  test::NullDriver driver;
  driver.set(CL_KERNEL_NUM_ARGS, arguments);
  const Queue queue = driver.queue();
  Array<float> all(queue, 3072, uninitialized);  // That driver has one buffer.
  auto x = all.slice(0, 1024), y = all.slice(1024, 2048), z = all.slice(2048, 3072);

  const auto as_expression = [&] {
    for (int i = 0; i < launches; ++i) z = static_cast<float>(i) * x + sin(y);
  };
  // The least that a hand-written kernel needs: three pointers, a length and the scalar.
  const auto raw = [handle = reinterpret_cast<cl_kernel>(queue.native()), commands = queue.native(),
                    buffer = all.native()] {
    const cl_ulong size = 1024;
    const std::size_t global = 256, local = 256;
    for (int i = 0; i < launches; ++i) {
      const auto a = static_cast<float>(i);
      for (cl_uint slot = 0; slot < 3; ++slot)
        clSetKernelArg(handle, slot, sizeof(cl_mem), static_cast<const void*>(&buffer));
      clSetKernelArg(handle, 3, sizeof(size), &size);
      clSetKernelArg(handle, 4, sizeof(a), &a);
      clEnqueueNDRangeKernel(commands, handle, 1, nullptr, &global, &local, 0, nullptr, nullptr);
    }
  };

  as_expression();
  bench::require(driver.launches == std::size_t{launches}, "a statement was not one launch");
  const std::vector<double> times =
      bench::best_times(1000, {[&] { return bench::host_seconds(as_expression) / launches; },
                               [&] { return bench::host_seconds(raw) / launches; }});
  return {.peer = "raw OpenCL calls",
          .seconds = times[0],
          .peer_seconds = times[1],
          .target = "at most 1 us more",
          .met = times[0] - times[1] <= allowance,
          .figures = {{"overhead us", (times[0] - times[1]) * 1e6}},
          .device = "host, null driver"};
}

const bench::Add expression_host_row("expression, host time", statement_on_the_host);

}  // namespace
