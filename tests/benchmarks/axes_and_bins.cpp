// Sums along an axis, histograms and selection against CUB, on 2^28 floats. Results stay on the device.
#ifdef KILN_BENCH_CUDA

#include <kiln/algo/copy_if.hpp>
#include <kiln/algo/histogram.hpp>
#include <kiln/algo/reduce.hpp>

#include "bench.hpp"
#include "cuda/cub_primitives.hpp"

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

namespace {
namespace axes_and_bins {

namespace cuda = bench::cuda;

constexpr std::size_t size = std::size_t{1} << 28U;

/// Random integers from -128 to 127, whose sums here are exact in any order.
struct Input {
  explicit Input(const kiln::Queue& queue) : host(levels()), own(queue, host), peer(host) {}

  static std::vector<float> levels() {
    std::vector<float> made(size);
    std::ranges::generate(made, [engine = std::minstd_rand()]() mutable {
      return static_cast<float>(engine() >> 8U & 255U) - 128;
    });
    return made;
  }

  bench::Result race(const std::function<void()>& run, const std::function<void()>& run_peer,
                     const char* name = "CUB") const {
    const auto times = bench::best_times(5, {bench::batched(30, run, [&] { own.queue().finish(); }),
                                             bench::batched(30, run_peer, cuda::finish)});
    return {.peer = name,
            .seconds = times[0],
            .peer_seconds = times[1],
            .figures = {{"GB/s read", size * sizeof(float) / times[0] * 1e-9}}};
  }

  std::vector<float> host;
  kiln::Array<float> own;
  cuda::Memory peer;
};

template <class T>
void require_equal(const std::vector<T>& wanted, const std::vector<T>& ours, const std::vector<T>& theirs) {
  bench::require(ours == wanted, "Kiln's result is wrong");
  bench::require(theirs == wanted, "CUB's result is wrong");
}

/// CUB has no sum of columns, so for those it sums the same elements by rows.
template <std::size_t Columns, int Axis>
bench::Result axis_sums(const kiln::Queue& queue) {
  constexpr std::size_t rows = size / Columns;
  const Input x(queue);
  std::vector<float> of_rows(rows), of_columns(Columns);
  for (std::size_t i = 0; i < size; ++i) {
    of_rows[i / Columns] += x.host[i];
    of_columns[i % Columns] += x.host[i];
  }
  kiln::Array<float> sums(queue, Axis == 1 ? rows : Columns);
  const cuda::Memory peer_sums(rows * sizeof(float));
  const auto result = x.race([&] { sum(x.own, sums, kiln::axis(Axis, {rows, Columns})); },
                             cuda::cub_row_sums(x.peer, peer_sums), Axis == 1 ? "CUB" : "CUB, by rows");
  bench::require(sums.to_vector() == (Axis == 1 ? of_rows : of_columns), "Kiln's result is wrong");
  bench::require(peer_sums.to_vector<float>() == of_rows, "CUB's result is wrong");
  return result;
}

bench::Result bins(const kiln::Queue& queue) {
  const Input x(queue);
  std::vector<std::uint32_t> wanted(256);
  for (const float level : x.host) ++wanted[static_cast<std::size_t>(level + 128)];
  kiln::Array<std::uint32_t> counts(queue, wanted.size());
  const cuda::Memory peer_counts(wanted.size() * sizeof(std::uint32_t));
  const auto result = x.race([&] { histogram(x.own, counts, -128, 128); },
                             cuda::cub_histogram(bench::Type::f32, x.peer, peer_counts, -128, 128));
  require_equal(wanted, counts.to_vector(), peer_counts.to_vector<std::uint32_t>());
  return result;
}

bench::Result selection(const kiln::Queue& queue) {
  constexpr auto is_positive = [](const auto& value) { return value > 0; };
  const Input x(queue);
  std::vector<float> wanted;
  std::ranges::copy_if(x.host, std::back_inserter(wanted), is_positive);
  kiln::Array<float> out(queue, wanted.size());
  kiln::Array<std::size_t> count(queue, 1);
  const cuda::Memory peer_out(wanted.size() * sizeof(float)), peer_count(sizeof(std::size_t));
  const auto result = x.race([&] { kiln::copy_if(x.own, out, is_positive, count); },
                             cuda::cub_copy_above(bench::Type::f32, x.peer, peer_out, peer_count, 0));
  require_equal(wanted, out.to_vector(), peer_out.to_vector<float>());
  require_equal<std::size_t>({wanted.size()}, count.to_vector(), peer_count.to_vector<std::size_t>());
  return result;
}

const bench::Add rows[] = {{"axis, rows of 16384", axis_sums<16384, 1>, bench::Devices::gpu_only},
                           {"axis, rows of 256", axis_sums<256, 1>, bench::Devices::gpu_only},
                           {"axis, 16384 columns", axis_sums<16384, 0>, bench::Devices::gpu_only},
                           {"histogram 2^28", bins, bench::Devices::gpu_only},
                           {"copy_if 2^28", selection, bench::Devices::gpu_only}};

}  // namespace axes_and_bins
}  // namespace

#endif
