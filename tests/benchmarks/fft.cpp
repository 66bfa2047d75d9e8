// Kiln's FFT against clFFT and VkFFT, which work in place, and cuFFT, which is timed out of place. Kiln does
// as its peer does.

#include <kiln/algo/fft.hpp>

#include "bench.hpp"
#include "cuda/cufft_plan.hpp"
#include "fft_peers/peers.hpp"
#include "reference.hpp"

namespace {

using Complex = std::complex<float>;
using Signal = std::vector<Complex>;

constexpr std::size_t longest = std::size_t{1} << 22U;

/// About 256 MiB on a GPU and 32 MiB on a CPU, but the longest transform comes alone.
Signal random_batch(const kiln::Queue& queue, std::size_t n) {
  const std::size_t points = n == longest || !bench::is_gpu(queue) ? longest : 8 * longest;
  return bench::random_values<Complex>(points / n * n, 1);
}

bench::Transform lines_of(const Signal& x, std::size_t n) {
  return {bench::Type::complex_f32, {n}, x.size() / n};
}

void check_transform(const Signal& x, const Signal& y, std::size_t n, const std::string& who) {
  bench::require(bench::is_transform(lines_of(x, n), x.data(), y.data()), who + "'s transform is wrong");
}

bench::Result fft_result(const std::string& peer, const std::vector<double>& times, const Signal& x,
                         const kiln::Fft<float>& fft) {
  const double gigabytes = 2e-9 * sizeof(Complex) * static_cast<double>(x.size());
  return {.peer = peer,
          .seconds = times[0],
          .peer_seconds = times[1],
          .figures = {{"GB/s", gigabytes / times[0]}, {"peer GB/s", gigabytes / times[1]}},
          .note = to_string(fft.policy())};
}

[[maybe_unused]] bench::Result against_opencl(const kiln::Queue& queue, std::size_t n,
                                              const std::string& peer, decltype(bench::plan_clfft) plan) {
  const Signal x = random_batch(queue, n);
  const kiln::Array<Complex> fresh(queue, x);
  kiln::Array<Complex> data = fresh.clone();
  const kiln::Fft<float> fft(queue, {n});
  const std::function<void()> ours = [&] { fft.forward(data, data); };
  const auto theirs = plan(queue.native(), queue.native_context(), data.native(), n, x.size() / n);
  const auto contender = [&](const std::function<void()>& enqueue, const std::string& who) {
    data = fresh;
    enqueue();
    check_transform(x, data.to_vector(), n, who);
    // Each transform makes the numbers larger, and ten keep them finite.
    return [&, timed = bench::batched(bench::is_gpu(queue) ? 10 : 1, enqueue, [&] { queue.finish(); })] {
      data = fresh;
      queue.finish();
      return timed();
    };
  };
  return fft_result(peer, bench::best_times(9, {contender(ours, "Kiln"), contender(theirs, peer)}), x, fft);
}

#ifdef KILN_BENCH_CLFFT
const bench::Add clfft_1024("fft_1024_clfft", [](const kiln::Queue& queue) {
  const bench::Result result = against_opencl(queue, 1024, "clFFT", bench::plan_clfft);
  return bench::is_gpu(queue) ? result : result.at_least(3);
});
#endif

#ifdef KILN_BENCH_VKFFT
bench::Add vkfft_row(std::size_t n) {
  return {"fft_" + std::to_string(n) + "_vkfft",
          [n](const kiln::Queue& queue) {
            return against_opencl(queue, n, "VkFFT", bench::plan_vkfft).at_least(1);
          },
          bench::Devices::gpu_only};
}
const bench::Add vkfft_rows[] = {vkfft_row(1024), vkfft_row(4096)};
#endif

#ifdef KILN_BENCH_CUDA

std::vector<double> times_with_cuda(const kiln::Queue& queue, const std::function<void()>& ours,
                                    const std::function<void()>& theirs) {
  return bench::best_times(7, {bench::batched(50, ours, [&] { queue.finish(); }),
                               bench::batched(50, theirs, bench::cuda::finish)});
}

bench::Result against_cufft(const kiln::Queue& queue, std::size_t n) {
  const Signal x = random_batch(queue, n);
  const kiln::Array<Complex> in(queue, x);
  kiln::Array<Complex> out(queue, x.size());
  const bench::cuda::Memory their_in(x), their_out(their_in.bytes());
  const kiln::Fft<float> fft(queue, {n});
  const auto times = times_with_cuda(
      queue, [&] { fft.forward(in, out); }, bench::cuda::plan_cufft(lines_of(x, n), their_in, their_out));
  check_transform(x, out.to_vector(), n, "Kiln");
  check_transform(x, their_out.to_vector<Complex>(), n, "cuFFT");
  return fft_result("cuFFT", times, x, fft);
}

bench::Result convolution_against_cufft(const kiln::Queue& queue) {
  constexpr std::size_t n = 1024, delay = 37;
  const Signal x = random_batch(queue, n);
  Signal echo(n);
  for (std::size_t k = 0; k < n; ++k) echo[k] = Complex(1.0 + 0.5 * bench::root_of_unity(k * delay, n));
  const kiln::Array<Complex> in(queue, x), spectrum(queue, echo);
  kiln::Array<Complex> out(queue, x.size());
  const bench::cuda::Memory their_in(x), their_spectrum(echo), their_out(their_in.bytes());
  const kiln::Fft<float> fft(queue, {n});
  const auto times = times_with_cuda(
      queue, [&] { fft.convolve(in, spectrum, out); },
      bench::cuda::plan_cufft_convolution(their_in, their_spectrum, their_out, n));
  for (const Signal& y : {out.to_vector(), their_out.to_vector<Complex>()}) {
    bool is_right = true;
    for (std::size_t i = 0; i < x.size(); i += 61) {
      is_right = is_right && std::abs(x[i] + 0.5F * x[i / n * n + (i + n - delay) % n] - y[i]) < 2e-5F;
    }
    bench::require(is_right, "a convolution is wrong");
  }
  return fft_result("cuFFT", times, x, fft).at_least(2);
}

bench::Add cufft_row(std::size_t n, double target) {
  return {"fft_" + std::to_string(n) + "_cufft",
          [=](const kiln::Queue& queue) { return against_cufft(queue, n).at_least(target); },
          bench::Devices::gpu_only};
}
const bench::Add cufft_rows[] = {
    cufft_row(1024, 0.95),
    cufft_row(4096, 0.95),
    cufft_row(1000, 0.7),
    cufft_row(longest, 0.7),
    {"fft_convolve_1024_cufft", convolution_against_cufft, bench::Devices::gpu_only}};

#endif

}  // namespace
