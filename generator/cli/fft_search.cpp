#include "cli/algorithm_searches.hpp"

#include <kiln/algo/fft.hpp>
#include <kiln/algo/scratch.hpp>

#include <algorithm>
#include <random>

#include "algo/fft_policy.hpp"
#include "cli/policy_search.hpp"

namespace kiln::cli {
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
TuneResult search_fft(const Queue& queue, std::size_t n, TuneOptions options) {
  using Complex = std::complex<T>;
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
  const auto work = [&](const FftOptions& chosen) {
    const Fft<T> fft(queue, {n}, chosen);
    fft.forward(in, out);
    if (!is_long) fft.convolve(in, in.slice(0, n), filtered);
  };
  // The tests hold the usual policy to FFTW, and the candidates are held to its last results.
  work({});
  for (const Array<Complex>* result : {&out, &filtered}) {
    if (result->empty()) continue;
    const auto tail = result->slice(points - 65536, points);
    options.expected.emplace_back(tail, tail.to_vector());
  }
  options.isolation = Isolation::none;

  const auto with_policy = [&](const Configuration& c) { work({.policy = detail::fft::configured({}, c)}); };
  return search_policies(queue, fft_space(on_cpu, is_long), options,
                         2 * scratch_statistics(queue).needed + 4096, with_policy);
}

}  // namespace

AlgorithmSearch fft_search(const std::string& type, std::size_t length) {
  if (type != "float" && type != "double")
    throw UsageError("fft has no --type '" + type + "'; give float or double");
  // A search holds about ten copies of the data.
  if (length > std::size_t{1} << 24U)
    throw LimitError("fft is tuned for lengths up to 2^24; the record for that one serves longer ones");
  auto* const run = type == "float" ? search_fft<float> : search_fft<double>;
  return {"fft", "fft_" + type, {length}, [=](const Queue& queue, const TuneOptions& options) {
            return run(queue, length, options);
          }};
}

}  // namespace kiln::cli
