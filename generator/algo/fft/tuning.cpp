// The search space of transforms.
#include <kiln/algo/fft.hpp>

#include <random>

#include "algo/tuning.hpp"

namespace kiln::detail::algo {
namespace {

/// Only the fields that bear on this device and length have a choice.
auto fft_space(bool on_cpu, bool is_long) {
  const Values gpu_radices = is_long ? Values{16, 8} : Values{16, 8, 32};
  const Values gpu_prefetches = is_long ? Values{8} : Values{8, 0, 4, 16};
  return search_space(param<"radix">(on_cpu ? Values{8, 4, 16} : gpu_radices),
                      param<"group">(on_cpu ? Values{128} : Values{128, 256}),
                      param<"columns">(is_long && !on_cpu ? Values{16, 32} : Values{16}),
                      param<"pass_length">(512), param<"simd">(on_cpu ? 1 : 0),
                      param<"prefetch">(on_cpu ? Values{0} : gpu_prefetches));
}

template <class T>
TuneResult tune_transform(const TuningRequest& request) {
  using Complex = std::complex<T>;
  const Queue& queue = request.queue;
  const std::size_t n = request.shape[0];
  const bool on_cpu = is_cpu(queue);
  const bool is_long = n > 4096;
  const std::size_t gpu_points = std::size_t{1} << (is_long ? 22U : 25U);
  const std::size_t points = std::max<std::size_t>(1, (on_cpu ? 1U << 20U : gpu_points) / n) * n;
  Array<Complex> in(queue, points, uninitialized), out(queue, points), filtered(queue, is_long ? 0 : points);
  std::vector<Complex> host(points);
  std::minstd_rand random(1);
  std::uniform_real_distribution<T> uniform(-1, 1);
  for (Complex& z : host) z = {uniform(random), uniform(random)};
  in = host;

  // A short transform and its convolution share one policy.
  const auto work = [&] {
    const Fft<T> fft(queue, {n});
    fft.forward(in, out);
    if (!is_long) fft.convolve(in, in.slice(0, n), filtered);
  };
  // The tests compare the default policy with FFTW, so the end of its output is the reference for the others.
  work();
  std::vector<Expected> expected;
  for (const Array<Complex>* result : {&out, &filtered}) {
    if (result->empty()) continue;
    const auto tail = result->slice(points - 65536, points);
    expected.emplace_back(tail, tail.to_vector());
  }
  return request.search(fft_space(on_cpu, is_long), expected, work);
}

}  // namespace

TuneResult tune_fft(const TuningRequest& request) {
  // A search holds about ten copies of the data.
  if (request.shape[0] > std::size_t{1} << 24U)
    throw LimitError("fft is tuned for lengths up to 2^24; the record for that one serves longer ones");
  return request.type == "float" ? tune_transform<float>(request) : tune_transform<double>(request);
}

}  // namespace kiln::detail::algo
