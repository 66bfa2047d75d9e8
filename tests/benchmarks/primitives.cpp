// Sums, dot products and scans against Boost.Compute, CUB and a host loop.
#include <kiln/algo/reduce.hpp>
#include <kiln/algo/scan.hpp>

#include "bench.hpp"
#include "cuda/cub_primitives.hpp"

#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/inner_product.hpp>
#include <boost/compute/algorithm/reduce.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {
namespace primitives {

namespace compute = boost::compute;

enum class Work : std::uint8_t { sum, dot, scan };

/// Inputs whose sums are exact in any order that the contenders use, so that results must be equal.
struct Inputs {
  Inputs(const kiln::Queue& queue, int log_size)
      : size(std::size_t{1} << log_size),
        host_x(values(2654435761U)),
        host_y(values(2246822519U)),
        x(queue, host_x),
        y(queue, host_y),
        out(queue, size) {}

  /// Differences of small numbers: every run of them sums to a small number.
  [[nodiscard]] std::vector<float> values(std::uint32_t seed) const {
    const auto level = [&](std::size_t i) {
      const auto mixed = static_cast<std::uint32_t>(i) * seed;
      return static_cast<float>((mixed ^ mixed >> 15U) * 3266489917U >> 29U);
    };
    std::vector<float> made(size);
    for (std::size_t i = 0; i < size; ++i) made[i] = level(i + 1) - level(i);
    made[size / 3] += 100;
    return made;
  }

  void check(Work work, float total, const std::string& who) const {
    const double exact = work == Work::sum
                             ? std::accumulate(host_x.begin(), host_x.end(), 0.0)
                             : std::inner_product(host_x.begin(), host_x.end(), host_y.begin(), 0.0);
    bench::require(total == exact, who + "'s result is wrong");
  }

  void check(const std::vector<float>& scanned, const std::string& who) const {
    float total = 0;
    const auto is_next = [&](float value, float result) { return (total += value) == result; };
    bench::require(std::equal(host_x.begin(), host_x.end(), scanned.begin(), is_next),
                   who + "'s scan is wrong");
  }

  [[nodiscard]] bench::Result row(Work work, const char* peer, const std::vector<double>& times) const {
    const auto bytes = static_cast<double>(size * sizeof(float) * (work == Work::sum ? 1 : 2));
    return {.peer = peer,
            .seconds = times[0],
            .peer_seconds = times[1],
            .figures = {{"GB/s", bytes / times[0] * 1e-9}}};
  }

  std::size_t size;
  std::vector<float> host_x, host_y;
  kiln::Array<float> x, y, out;
};

/// Both sides hand a total to the host, or finish a scan.
bench::Result against_boost(const kiln::Queue& queue, Work work, int log_size) {
  Inputs in(queue, log_size);
  const kiln::Array<float> peer_out(queue, in.size);
  compute::command_queue peer_queue(queue.native());
  const compute::buffer x(in.x.native()), y(in.y.native()), out(peer_out.native());
  const auto at = [](const compute::buffer& buffer, std::size_t i) {
    return compute::make_buffer_iterator<float>(buffer, i);
  };
  float total = 0, peer_total = 0;
  const auto run = [&] {
    if (work == Work::sum) total = sum(in.x);
    if (work == Work::dot) total = dot(in.x, in.y);
    if (work == Work::scan) inclusive_scan(in.x, in.out);
  };
  const auto run_peer = [&] {
    if (work == Work::sum) compute::reduce(at(x, 0), at(x, in.size), &peer_total, peer_queue);
    // Its inner_product adds floats in one work-item; this is the parallel form.
    if (work == Work::dot) {
      const auto products =
          compute::make_transform_iterator(compute::make_zip_iterator(boost::make_tuple(at(x, 0), at(y, 0))),
                                           compute::detail::unpack(compute::multiplies<float>()));
      compute::reduce(products, products + static_cast<std::ptrdiff_t>(in.size), &peer_total, peer_queue);
    }
    if (work == Work::scan) compute::inclusive_scan(at(x, 0), at(x, in.size), at(out, 0), peer_queue);
  };
  const auto finish = [&] { queue.finish(); };
  const auto times =
      bench::best_times(30, {bench::batched(1, run, finish), bench::batched(1, run_peer, finish)});
  if (work == Work::scan) {
    in.check(in.out.to_vector(), "Kiln");
    in.check(peer_out.to_vector(), "Boost.Compute");
  } else {
    in.check(work, total, "Kiln");
    in.check(work, peer_total, "Boost.Compute");
  }
  return in.row(work, "Boost.Compute", times).at_least(1);
}

float vectorized_sum(const float* first, std::size_t count) {
  using Lanes = float __attribute__((vector_size(16), aligned(4), may_alias));
  std::array<float, 32> parts{};
  Lanes totals[8] = {};
  for (const float* const last = first + count; first + parts.size() <= last; first += parts.size()) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) totals[i] += reinterpret_cast<const Lanes*>(first)[i];
  }
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = totals[i / 4][i % 4];
  return std::accumulate(parts.begin(), parts.end(), 0.0F);
}

bench::Result against_host_loop(const kiln::Queue& queue) {
  const Inputs in(queue, 24);
  const std::size_t threads = std::max(std::thread::hardware_concurrency(), 1U);
  const auto boundary = [&](std::size_t t) { return in.size / 32 * t / threads * 32; };
  std::vector<float> parts(threads);
  float total = 0;
  const auto run_peer = [&] {
    const auto add = [&](std::size_t t) {
      parts[t] = vectorized_sum(&in.host_x[boundary(t)], boundary(t + 1) - boundary(t));
    };
    std::vector<std::jthread> team;
    for (std::size_t t = 1; t < threads; ++t) team.emplace_back(add, t);
    add(0);
  };
  const auto times = bench::best_times(30, {[&] { return bench::host_seconds([&] { total = sum(in.x); }); },
                                            [&] { return bench::host_seconds(run_peer); }});
  in.check(Work::sum, total, "Kiln");
  in.check(Work::sum, std::accumulate(parts.begin(), parts.end(), 0.0F), "the host loop");
  const bench::Result result = in.row(Work::sum, "threaded host loop", times);
  return bench::is_gpu(queue) ? result : result.at_least(0.8);
}

#ifdef KILN_BENCH_CUDA
/// Both sides leave their results on the device, and run in batches.
bench::Result against_cub(const kiln::Queue& queue, Work work, int log_size) {
  namespace cuda = bench::cuda;
  Inputs in(queue, log_size);
  const cuda::Memory x(in.host_x), y(in.host_y), out((work == Work::scan ? in.size : 1) * sizeof(float));
  const auto total = in.out.slice(0, 1);
  const auto run = [&] {
    if (work == Work::sum) sum(in.x, total);
    if (work == Work::dot) dot(in.x, in.y, total);
    if (work == Work::scan) inclusive_scan(in.x, in.out);
  };
  const auto run_peer = work == Work::sum   ? cuda::cub_sum(bench::Type::f32, x, out)
                        : work == Work::dot ? cuda::cub_dot(x, y, out)
                                            : cuda::cub_inclusive_scan(bench::Type::f32, x, out);
  const auto times = bench::best_times(
      5, {bench::batched(30, run, [&] { queue.finish(); }), bench::batched(30, run_peer, cuda::finish)});
  if (work == Work::scan) {
    in.check(in.out.to_vector(), "Kiln");
    in.check(out.to_vector<float>(), "CUB");
  } else {
    in.check(work, total[0], "Kiln");
    in.check(work, out.to_vector<float>()[0], "CUB");
  }
  const bench::Result result = in.row(work, "CUB", times);
  return log_size < 28 ? result : result.at_least(work == Work::scan ? 0.9 : 0.97);
}
#endif

const bool are_rows_added = [] {
  for (const auto& [name, chosen] : {std::pair{"sum", Work::sum}, {"dot", Work::dot}, {"scan", Work::scan}}) {
    const Work work = chosen;
    const std::string prefix = std::string(name) + " 2^";
    for (const int log_size : {16, 20, 24, 28}) {
      bench::Add(
          prefix + std::to_string(log_size),
          [=](const kiln::Queue& queue) { return against_boost(queue, work, log_size); },
          log_size == 28 ? bench::Devices::gpu_only : bench::Devices::all);
    }
#ifdef KILN_BENCH_CUDA
    for (const int log_size : {16, 20, 28}) {
      bench::Add(
          prefix + std::to_string(log_size) + " CUB",
          [=](const kiln::Queue& queue) { return against_cub(queue, work, log_size); },
          bench::Devices::gpu_only);
    }
#endif
  }
  bench::Add("sum 2^24 host", against_host_loop);
  return true;
}();

}  // namespace primitives
}  // namespace
