// The search space of transforms.
#include <kiln/algo/fft.hpp>

#include <random>

#include "algo/fft/policy.hpp"
#include "algo/tuning.hpp"

namespace kiln::detail::algo {
namespace {

/// Only the fields that bear on this device and length have a choice.
auto fft_space(const FftPolicy& usual, bool is_long) {
  const auto on_gpu = [&](int first, const Values& others) {
    return with_default(first, usual.simd ? Values() : others);
  };
  return search_space(param<"radix">(with_default(usual.radix, {8, 16, usual.simd ? 4 : 32})),
                      param<"group">(on_gpu(usual.group, {128, 256})),
                      param<"columns">(on_gpu(usual.columns, is_long ? Values{32} : Values())),
                      param<"pass_length">(on_gpu(usual.pass_length, is_long ? Values{512} : Values())),
                      param<"simd">(usual.simd ? 1 : 0),
                      param<"prefetch">(on_gpu(usual.prefetch, is_long ? Values() : Values{0, 8})));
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
  return request.search(fft_space(fft::default_policy(queue.target(), n, sizeof(Complex)), is_long), expected,
                        work);
}

}  // namespace

TuneResult tune_fft(const TuningRequest& request) {
  // A search holds about ten copies of the data.
  if (request.shape[0] > std::size_t{1} << 24U)
    throw LimitError("fft is tuned for lengths up to 2^24; the record for that one serves longer ones");
  return request.type == "float" ? tune_transform<float>(request) : tune_transform<double>(request);
}

}  // namespace kiln::detail::algo
