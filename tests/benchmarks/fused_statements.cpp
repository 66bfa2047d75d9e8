// Statements that replace loops and kernels that people write by hand: sums along an axis, and a step of
// lattice Boltzmann.
#include <kiln/kiln.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

#include "bench.hpp"
#include "raw_kernel.hpp"

namespace {
namespace fused_statements {

using namespace kiln;

std::vector<float> small_numbers(std::size_t size, float scale, float offset) {
  std::vector<float> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<float>(i * 7 % 13) * scale + offset;
  return values;
}

template <std::size_t Rows, std::size_t Columns, int Along>
bench::Result axis_sums(const Queue& queue) {
  const std::vector<float> host = small_numbers(Rows * Columns, 1, -6);
  const Array<float> x(queue, host);
  std::vector<float> wanted(Along == 1 ? Rows : Columns);
  Array<float> sums(queue, wanted.size());
  const auto plain_loop = [&] {
    std::ranges::fill(wanted, 0.0F);
    for (std::size_t i = 0; i < Rows; ++i) {
      float total = 0;
      for (std::size_t j = 0; j < Columns; ++j) (Along == 1 ? total : wanted[j]) += host[i * Columns + j];
      if (Along == 1) wanted[i] = total;
    }
  };
  const std::vector<double> times = bench::best_times(
      10, {bench::batched(
               3, [&] { sums = sum(view(x, {Rows, Columns}), axis(Along)); }, [&] { queue.finish(); }),
           bench::batched(3, plain_loop, [] {})});
  bench::require(sums.to_vector() == wanted, "the sums are wrong");
  return bench::Result{.peer = "plain host loop", .seconds = times[0], .peer_seconds = times[1]}.at_least(1);
}

constexpr const char* step_by_hand = R"(
kernel void lattice_step(global float* restrict to, global const float* restrict from, int side, float rate) {
  const int column = get_global_id(0), row = get_global_id(1), area = side * side;
  const int rows[3] = {row + 1 == side ? 0 : row + 1, row, row == 0 ? side - 1 : row - 1};
  const int columns[3] = {column + 1 == side ? 0 : column + 1, column, column == 0 ? side - 1 : column - 1};
  float f[9], density = 0;
  #pragma unroll
  for (int q = 0; q < 9; ++q) density += f[q] = from[q * area + rows[q / 3] * side + columns[q % 3]];
  const float u = (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density;
  const float v = (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density;
  const float rest = 1 - 1.5f * (u * u + v * v);
  #pragma unroll
  for (int q = 0; q < 9; ++q) {
    const int x = q % 3 - 1, y = q / 3 - 1;
    const float weight = (x == 0 ? 4.0f : 1.0f) * (y == 0 ? 4.0f : 1.0f) / 36, along = x * u + y * v;
    to[q * area + row * side + column] = f[q] + rate * (weight * density * (rest + along * (3 + 4.5f * along)) - f[q]);
  }
})";

void lattice_step(Array<float>& to, const Array<float>& from, int side, float rate) {
  std::vector<Expression<float>> f;
  f.reserve(9);
  for (int q = 0; q < 9; ++q)
    f.push_back(neighbour(view(from, {9, side, side}).at<0>(q), {1 - q / 3, 1 - q % 3}, periodic_edges));
  const auto density = f[0] + f[1] + f[2] + f[3] + f[4] + f[5] + f[6] + f[7] + f[8];
  const auto u = (f[2] + f[5] + f[8] - f[0] - f[3] - f[6]) / density;
  const auto v = (f[6] + f[7] + f[8] - f[0] - f[1] - f[2]) / density;
  const auto rest = 1.0F - 1.5F * (u * u + v * v);
  std::vector<Assignment> statements;
  for (int q = 0; const Expression<float>& own : f) {
    const int x = q % 3 - 1, y = q / 3 - 1;
    const float weight = (x == 0 ? 4.0F : 1.0F) * (y == 0 ? 4.0F : 1.0F) / 36;
    const auto along = static_cast<float>(x) * u + static_cast<float>(y) * v;
    statements.push_back(
        assign(view(to, {9, side, side}).at<0>(q++),
               own + rate * (weight * density * (rest + along * (3.0F + 4.5F * along)) - own)));
  }
  fuse(statements);
}

bench::Result lattice_boltzmann(const Queue& queue) {
  const std::size_t side = bench::is_gpu(queue) ? 4096 : 1280;
  const Array<float> from(queue, small_numbers(9 * side * side, 1 / 64.0F, 1));
  Array<float> to(queue, from.size()), other(queue, from.size());
  const bench::RawKernel by_hand(queue, step_by_hand, "lattice_step");
  by_hand.set_arguments(other.native(), from.native(), static_cast<cl_int>(side), 1.7F);
  const std::vector<double> times = bench::best_times(
      10, {bench::batched(
               10, [&] { lattice_step(to, from, static_cast<int>(side), 1.7F); }, [&] { queue.finish(); }),
           [&] { return by_hand.run({side, side}, {256, 1}); }});
  bench::require(max(abs(to - other)) < 1e-4F, "the two steps differ");
  return bench::Result{.peer = "hand-written OpenCL", .seconds = times[0], .peer_seconds = times[1]}.at_least(
      0.9);
}

const bench::Add rows[] = {{"fused row sums, 4000 x 4000", axis_sums<4000, 4000, 1>},
                           {"fused column sums, 4000 x 4000", axis_sums<4000, 4000, 0>},
                           {"fused row sums, 10^6 x 10", axis_sums<1'000'000, 10, 1>},
                           {"fused column sums, 10^6 x 10", axis_sums<1'000'000, 10, 0>},
                           {"fused row sums, 10^5 x 100", axis_sums<100'000, 100, 1>},
                           {"fused column sums, 10^5 x 100", axis_sums<100'000, 100, 0>},
                           {"fused lattice Boltzmann", lattice_boltzmann}};

}  // namespace fused_statements
}  // namespace
