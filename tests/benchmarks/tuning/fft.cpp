// Tunes the FFT on the default device, for the lengths on the command line, and stores the winners among the
// user's records.
#include <kiln/algo/fft.hpp>
#include <kiln/algo/scratch.hpp>
#include <kiln/tune/records.hpp>
#include <kiln/tune/tune.hpp>

#include "algo/rehearsal.hpp"

#include <cstdio>
#include <exception>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace {

using namespace kiln;

template <class T>
void tune_fft(const Queue& queue, std::size_t n) {
  using Complex = std::complex<T>;
  const bool is_cpu = queue.target().kind == DeviceKind::cpu;
  const bool is_long = n > 4096;
  const std::size_t points = std::size_t{1} << (is_cpu || is_long ? 22U : 25U);
  std::vector<Complex> host(n < points ? points / n * n : n);
  std::minstd_rand random(1);
  std::uniform_real_distribution<T> uniform(-1, 1);
  for (Complex& z : host) z = {uniform(random), uniform(random)};
  const Array<Complex> in(queue, host);
  Array<Complex> out(queue, host.size()), filtered(queue, is_long ? 0 : host.size());

  Array<std::uint8_t> scratch(queue, is_long ? 2 * sizeof(Complex) * host.size() + 1024 : 1, uninitialized);
  use_scratch(queue, scratch);

  // A short transform and its convolution share one policy.
  const auto work = [&](const FftOptions& options) {
    const Fft<T> fft(queue, {n}, options);
    fft.forward(in, out);
    if (!is_long) fft.convolve(in, in.slice(0, n), filtered);
  };
  // The tests hold the usual policy to FFTW, and the candidates are held to its last results.
  work({});
  TuneOptions options{.poison = false, .isolation = Isolation::none, .progress = true};
  for (const Array<Complex>* result : {&out, &filtered}) {
    if (result->empty()) continue;
    const auto tail = result->slice(result->size() - 65536, result->size());
    options.expected.emplace_back(tail, tail.to_vector());
  }

  const auto make = [&](const Configuration& c) {
    const FftPolicy policy{c["radix"],       c["group"],     c["columns"],
                           c["pass_length"], c["simd"] != 0, c["prefetch"]};
    const Candidate launches = detail::algo::rehearse(queue, [&] { work({.policy = policy}); });
    return is_long ? launches.with_scratch(scratch) : launches;
  };
  const auto search = [&](const auto& space) {
    const auto best = tune(queue, space, make, options);
    Records().store(queue, std::same_as<T, float> ? "fft_float" : "fft_double", {n}, best);
    std::printf("%zu points: %s\n", n, best.winner().configuration.to_string().c_str());
  };

  const auto one_pass = param<"pass_length">(512);
  if (is_cpu) {
    search(search_space(param<"radix">(8, 4, 16), param<"group">(128), param<"columns">(16), one_pass,
                        param<"simd">(1), param<"prefetch">(0)));
  } else if (is_long) {
    search(search_space(param<"radix">(16, 8), param<"group">(128, 256), param<"columns">(16, 32), one_pass,
                        param<"simd">(0), param<"prefetch">(8)));
  } else {
    search(search_space(param<"radix">(16, 8, 32), param<"group">(128, 256), param<"columns">(16), one_pass,
                        param<"simd">(0), param<"prefetch">(8, 0, 4, 16)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  const bool is_double = argc > 1 && std::string(argv[1]) == "--double";
  const std::span lengths(argv + (is_double ? 2 : 1), argv + argc);
  if (lengths.empty()) {
    std::fputs("usage: tune_fft [--double] LENGTH...\n", stderr);
    return 1;
  }
  try {
    const Queue queue;
    for (const char* length : lengths)
      (is_double ? tune_fft<double> : tune_fft<float>)(queue, std::stoul(length));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tune_fft: %s\n", error.what());
    return 1;
  }
}
