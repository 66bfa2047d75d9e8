// The tuned n-body example against the kernel that textbooks give.
#include "nbody.hpp"

#include "bench.hpp"
#include "nbody_host.hpp"
#include "raw_kernel.hpp"

#include <cstddef>
#include <string>

namespace {

// One body for each item, tiles of 256, and rsqrt. It is spared the bounds checks that Kiln's kernel makes.
constexpr const char* textbook_nbody = R"(
kernel __attribute__((reqd_work_group_size(256, 1, 1)))
void nbody(global float4* accel, global const float4* bodies, int n) {
  local float4 tile[256];
  const int item = get_local_id(0);
  const float4 self = bodies[get_global_id(0)];
  float ax = 0.0f, ay = 0.0f, az = 0.0f;
  for (int start = 0; start < n; start += 256) {
    tile[item] = bodies[start + item];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 256; ++j) {
      const float4 other = tile[j];
      const float dx = other.x - self.x, dy = other.y - self.y, dz = other.z - self.z;
      const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
      const float pull = other.w * inverse * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  accel[get_global_id(0)] = (float4)(ax, ay, az, 0.0f);
})";

bench::Result measure_nbody(const kiln::Queue& queue, std::size_t count) {
  const auto host_bodies = random_bodies<float>(count);
  const kiln::Array<Body<float>> bodies(queue, host_bodies);
  kiln::Array<Body<float>> accel(queue, count), textbook_accel(queue, count);

  const bench::RawKernel textbook(queue, textbook_nbody, "nbody");
  textbook.set_arguments(textbook_accel.native(), bodies.native(), static_cast<cl_int>(count));
  const auto run_textbook = [&] { return textbook.run({count}, {256}); };
  run_textbook();

  // The tuner compares every body with the textbook's result, and the host checks a sample of both.
  const auto best =
      tune_nbody(accel, bodies, {.expected = {kiln::Expected(accel, textbook_accel.to_vector())}});
  const auto times = bench::best_times(15, {[&] { return best.launch().seconds(); }, run_textbook});
  const double error = relative_error(accel.to_vector(), host_bodies);
  const double textbook_error = relative_error(textbook_accel.to_vector(), host_bodies);
  bench::require(error < float_error_limit, "Kiln's result is wrong");
  bench::require(textbook_error < float_error_limit, "the textbook kernel's result is wrong");

  return {.peer = "textbook OpenCL",
          .seconds = times[0],
          .peer_seconds = times[1],
          .figures = {{"GFLOP/s", gflops(count, times[0])},
                      {"peer GFLOP/s", gflops(count, times[1])},
                      {"error", error},
                      {"peer error", textbook_error}},
          .note = best.winner().configuration.to_string()};
}

const bench::Add few_bodies_row("nbody 8192", [](const kiln::Queue& queue) {
  return measure_nbody(queue, 8192).at_least(bench::is_gpu(queue) ? 4 : 3);
});

// A CPU would need hours.
const bench::Add many_bodies_row(
    "nbody 262144", [](const kiln::Queue& queue) { return measure_nbody(queue, 262144).at_least(1.4); },
    bench::Devices::gpu_only);

}  // namespace
