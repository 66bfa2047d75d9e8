// Kiln's kernels against the same kernels written by hand: the generator must cost nothing on the device.
#include <kiln/kiln.hpp>

#include "bench.hpp"
#include "raw_kernel.hpp"

#include <cstddef>
#include <random>
#include <vector>

namespace {

using namespace kiln;

constexpr int hand_written_rounds = 100;
constexpr double within_two_percent = 0.98;

constexpr auto saxpy_kernel =
    kernel("saxpy", {"y", "x", "a"}, [](Builder& k, Span<float> y, Span<const float> x, Val<float> a) {
      auto i = k.global_id(0);
      k.if_(i < y.size(), [&] { y[i] = a * x[i] + y[i]; });
    });

constexpr const char* saxpy_by_hand = R"(
kernel void saxpy(global float* y, global const float* x, float a, ulong n) {
  const size_t i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + y[i];
})";

constexpr int tile_side = 16;

constexpr auto transpose_kernel =
    kernel("transpose", {"out", "in", "rows", "columns"},
           [](Builder& k, Global<float> out, Global<const float> in, Val<int> rows, Val<int> columns) {
             k.require_local_size(tile_side, tile_side);
             auto tile = k.local<float, tile_side*(tile_side + 1)>("tile");
             auto x = k.local_id<int>(0), y = k.local_id<int>(1);
             auto left = k.group_id<int>(0) * tile_side, top = k.group_id<int>(1) * tile_side;
             k.if_(top + y < rows && left + x < columns,
                   [&] { tile[y * (tile_side + 1) + x] = in[(top + y) * columns + left + x]; });
             k.barrier();
             k.if_(left + y < columns && top + x < rows,
                   [&] { out[(left + y) * rows + top + x] = tile[x * (tile_side + 1) + y]; });
           });

constexpr const char* transpose_by_hand = R"(
kernel __attribute__((reqd_work_group_size(16, 16, 1)))
void transpose(global float* out, global const float* in, int rows, int columns) {
  local float tile[16 * 17];
  const int x = get_local_id(0), y = get_local_id(1);
  const int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
  if (top + y < rows && left + x < columns) tile[y * 17 + x] = in[(top + y) * columns + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x * 17 + y];
})";

/// Whole numbers, so that results are exact whether or not the driver fuses operations.
std::vector<float> random_whole_numbers(std::size_t size, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(random() % 1000000);
  return values;
}

bench::Result against_hand_written(const std::vector<double>& times, std::size_t bytes_moved) {
  return bench::Result{.peer = "hand-written OpenCL",
                       .seconds = times[0],
                       .peer_seconds = times[1],
                       .figures = {{"GB/s", static_cast<double>(bytes_moved) / times[0] / 1e9}}}
      .at_least(within_two_percent);
}

bench::Result measure_saxpy(const Queue& queue) {
  const std::size_t size = std::size_t{1} << (bench::is_gpu(queue) ? 28U : 24U);
  const std::vector<float> host_x = random_whole_numbers(size, 1), host_y = random_whole_numbers(size, 2);
  Array<float> x(queue, host_x), y(queue, host_y);

  const auto generated = queue.compile(saxpy_kernel);
  const bench::RawKernel by_hand(queue, saxpy_by_hand, "saxpy");
  by_hand.set_arguments(y.native(), x.native(), 2.0f, cl_ulong{size});
  const std::vector<std::function<double()>> contenders{
      [&] { return generated.launch(grid(size).local(256), y, x, 2.0f).seconds(); },
      [&] { return by_hand.run({size}, {256}); }};

  std::vector<float> expected(size);
  for (std::size_t i = 0; i < size; ++i) expected[i] = 2.0f * host_x[i] + host_y[i];
  for (const auto& run : contenders) {
    y = host_y;
    run();
    bench::require(y.to_vector() == expected, "saxpy gave a wrong result");
  }
  return against_hand_written(bench::best_times(hand_written_rounds, contenders), 3 * size * sizeof(float));
}

bench::Result measure_transpose(const Queue& queue) {
  const std::size_t rows = bench::is_gpu(queue) ? 16000 : 2000, columns = bench::is_gpu(queue) ? 16384 : 2048;
  const std::vector<float> host = random_whole_numbers(rows * columns, 3);
  Array<float> in(queue, host), out(queue, host.size());

  const auto generated = queue.compile(transpose_kernel);
  const bench::RawKernel by_hand(queue, transpose_by_hand, "transpose");
  by_hand.set_arguments(out.native(), in.native(), static_cast<cl_int>(rows), static_cast<cl_int>(columns));
  const std::vector<std::function<double()>> contenders{
      [&] { return generated.launch(grid(columns, rows), out, in, rows, columns).seconds(); },
      [&] { return by_hand.run({columns, rows}, {tile_side, tile_side}); }};

  std::vector<float> expected(host.size());
  for (std::size_t i = 0; i < host.size(); ++i) expected[i % columns * rows + i / columns] = host[i];
  for (const auto& run : contenders) {
    out.fill(-1.0f);
    run();
    bench::require(out.to_vector() == expected, "transpose gave a wrong result");
  }
  return against_hand_written(bench::best_times(hand_written_rounds, contenders),
                              2 * host.size() * sizeof(float));
}

const bench::Add saxpy_row("saxpy", measure_saxpy);
const bench::Add transpose_row("transpose", measure_transpose);

}  // namespace
