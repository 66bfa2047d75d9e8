// Each kernel costs a driver up to a second, so the cases that always run are a sample. The sweeps run on
// request: test_fft --no-skip --test-case='sweep*'. With KILN_FFT_PART=3/8 a process does the third of every
// eight checks in them.

#include <kiln/algo/scratch.hpp>
#include <kiln/lang/lang.hpp>

#include <cstdlib>

#include "reference.hpp"
#include "support/drivers.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

using Complex = std::complex<float>;

/// The form for GPUs on any device, in groups that are small enough for the simulator.
constexpr FftPolicy grouped{.radix = 8, .group = 16, .columns = 4, .pass_length = 128};
constexpr FftPolicy vectors{.radix = 4, .simd = true};

/// Whether the next check of a sweep is this process's.
bool is_my_turn() {
  static unsigned long turn = 0;
  const char* const variable = std::getenv("KILN_FFT_PART");
  const std::string part = variable != nullptr ? variable : "1/1";
  return turn++ % std::stoul(part.substr(part.find('/') + 1)) + 1 == std::stoul(part);
}

}  // namespace

TEST_CASE("a seeded sample of lengths agrees with FFTW") {
  const Queue queue;
  std::mt19937 random(5);
  for (int i = 0; i < sized(3, 1); ++i) check_complex<float>(queue, {1 + random() % 256}, 3);
  check_complex<float>(queue, {1}, 3);
}

TEST_CASE("groups swap points through padded and unpadded tiles") {
  const Queue queue;
  check_complex<float>(queue, {128}, 3, grouped);
  check_real<float>(queue, {3, 30}, 2, grouped);
}

TEST_CASE("double, with a prime that takes Bluestein's algorithm") {
  if (lacks(&Target::fp64, "double")) return;
  const Queue queue;
  check_complex<double>(queue, {131}, 3, grouped);
  check_complex<double>(queue, {26}, 5, vectors);
}

TEST_CASE("work-items share the butterflies of a large prime") {
  check_complex<float>(Queue(), {2 * 37}, 3, grouped);
}

TEST_CASE("a real inverse passes over the imaginary parts that a real line's spectrum cannot have") {
  const Queue queue;
  const Array<Complex> spectrum(queue, {{10, NAN}, {-2, 2}, {-2, 5}});
  Array<float> x(queue, 5, 7.0F);
  // Pairs are aligned only in the first slice.
  Fft<float>(queue, {4}).inverse(spectrum, x.slice(0, 4));
  CHECK(x.to_vector() == std::vector<float>{1, 2, 3, 4, 7});
  Fft<float>(queue, {4}).inverse(spectrum, x.slice(1, 5));
  CHECK(x.to_vector() == std::vector<float>{1, 1, 2, 3, 4});
}

TEST_CASE("a convolution that fits is one kernel, and needs no scratch memory") {
  const Queue queue;
  check_convolution<float>(queue, {20}, 9, grouped);
  CHECK(queue.cache_statistics().builds == 1);
  CHECK(scratch_statistics(queue).needed == 0);
}

TEST_CASE("hooks run inside the one kernel, and new arguments build nothing") {
  const Queue queue;
  const Exact x = noise(24);
  const auto in = upload<float>(queue, x);
  const std::vector<float> weights{0, 1, 2, 3, 4, 3, 2, 1};
  const Array<float> window(queue, weights);
  Array<Complex> out(queue, x.size());
  const Fft<float> fft(queue, {8}, {.scaling = FftScaling::unitary});

  for (const float gain : {2.0F, 3.0F}) {
    const auto taper = [](Val<Complex> z, Val<std::size_t> i, Span<const float> w) { return z * w[i % 8]; };
    const auto power = [](Val<Complex> z, Val<std::size_t>, Val<float> g) { return g * norm(z); };
    fft.forward(in, out, {.load = {taper, window}, .store = {power, gain}});

    Exact tapered = x;
    for (std::size_t i = 0; i < x.size(); ++i) tapered[i] *= weights[i % 8];
    Exact expected = fftw({8}, tapered);
    for (auto& z : expected) z = gain * std::norm(z) / 8;
    check_close(out.to_vector(), expected, {8}, 2);
  }
  CHECK(queue.cache_statistics().builds == 1);
}

TEST_CASE("hooks see the output as it was, also in a later kernel") {
  const Queue queue;
  Array<Complex> x(queue, {1, 2, 3, 4});
  const auto last = [](Val<Complex>, Val<std::size_t> i, Span<const Complex> old) { return old[3 - i]; };
  const auto plus = [](Val<Complex> z, Val<std::size_t> i, Span<const Complex> old) { return z + old[i]; };
  Fft<float>(queue, {2, 2}).forward(x, x, {.load = {last, x}, .store = {plus, x}});
  CHECK(x.to_vector() == std::vector<Complex>{10 + 1, 2 + 2, 4 + 3, 0 + 4});
}

TEST_CASE("the manual's transform, and an output that overlaps the input") {
  Queue queue;
  Fft<float> fft(queue, {4});
  Array<std::complex<float>> x(queue, {1, 1, 1, 1, 1, 0, -1, 0});  // two transforms
  fft.forward(x, x);
  CHECK(x.to_vector() == std::vector<Complex>{4, 0, 0, 0, 0, 2, 0, 2});
  fft.inverse(x, x);
  CHECK(x.to_vector() == std::vector<Complex>{1, 1, 1, 1, 1, 0, -1, 0});

  const Exact y = noise(4 * 300);
  Array<Complex> room(queue, y.size() + 5);
  room.slice(0, y.size()) = upload<float>(queue, y);
  fft.forward(room.slice(0, y.size()), room.slice(5, room.size()));
  check_close(room.slice(5, room.size()).to_vector(), fftw({4}, y), {4});
}

TEST_CASE("bad calls say what is wrong, and write nothing") {
  const Queue queue;
  using doctest::Contains;
  CHECK_THROWS_WITH_AS(Fft<float>(queue, {2, 2, 2, 2}), Contains("4 lengths were given"), UsageError);
  CHECK_THROWS_WITH_AS(Fft<float>(queue, {8, 0}), Contains("a length is 0"), UsageError);
  CHECK_THROWS_WITH_AS(Fft<float>(queue, {1 << 20, 1 << 20}), Contains("limit of 268435456 points"),
                       LimitError);
  CHECK_THROWS_WITH_AS(Fft<float>(queue, {8}, {.policy = FftPolicy{.radix = 64}}),
                       Contains("radix is 64; choose one from 2 to 32"), UsageError);

  const Fft<float> fft(queue, {8});
  Array<Complex> x(queue, 16, Complex(1)), y(queue, 12);
  Array<float> real(queue, 16);
  CHECK_THROWS_WITH_AS(fft.forward(y, x), Contains("12 elements; it needs a multiple of the 8"), UsageError);
  CHECK_THROWS_WITH_AS(fft.forward(real, x), Contains("for an input of 16 it needs 10"), UsageError);
  CHECK_THROWS_WITH_AS(fft.convolve(x, y, x), Contains("the spectrum has 12 elements"), UsageError);
  fft.forward(x.slice(0, 0), y.slice(0, 0));
  CHECK(x.to_vector() == std::vector<Complex>(16, 1));

  Array<std::uint8_t> little(queue, 1024);
  use_scratch(queue, little);
  Array<Complex> tall(queue, 2 * 8192, Complex(1));
  CHECK_THROWS_WITH_AS(Fft<float>(queue, {8192, 2}).forward(tall, tall), Contains("scratch"), LimitError);
  CHECK(tall[0] == Complex(1));
  CHECK(queue.cache_statistics().builds == 0);
}

TEST_CASE("what a later kernel refuses is found before the first one writes") {
  const Queue queue, other;
  using doctest::Contains;
  const Fft<float> fft(queue, {2, 2});
  Array<Complex> x(queue, 4, Complex(1));
  const Array<Complex> foreign(other, 4);
  const auto first = [](Val<Complex>, Val<std::size_t>, Span<const Complex> given) { return given[0]; };
  CHECK_THROWS_WITH_AS(fft.forward(x, x, {.store = {first, foreign}}), Contains("another context"),
                       UsageError);
  CHECK_THROWS_WITH_AS(fft.convolve(x, foreign, x), Contains("another context"), UsageError);
  CHECK(x.to_vector() == std::vector<Complex>(4, 1));
}

TEST_CASE("large: a length beyond local memory takes several passes") {
  check_complex<float>(Queue(), {30000}, 2, grouped);
}

TEST_CASE("large: real lines in several passes are unpacked by the last, or after Bluestein's algorithm") {
  const Queue queue;
  check_real<float>(queue, {2 * 9 * 4096}, 3, grouped);
  check_real<float>(queue, {2 * 131}, 3, grouped);
}

TEST_CASE("a real line of odd length computes only the first half of each spectrum") {
  const Queue queue;
  check_real<float>(queue, {23}, 5, grouped);
  check_real<float>(queue, {3 * 37}, 3, grouped);
  check_real<float>(queue, {45}, 3, vectors);
}

TEST_CASE("large: so does each of several passes over such a line") {
  const Queue queue;
  check_real<float>(queue, {37 * 3 * 41}, 3, grouped);
  check_real<float>(queue, {15 * 13 * 11 * 9}, 2, FftPolicy{.radix = 4, .pass_length = 16, .simd = true});
}

TEST_CASE("large: lines that fill a group's registers, or only part of a subgroup") {
  const Queue queue;
  check_convolution<float>(queue, {4096}, 2);
  check_complex<float>(queue, {1000}, 3);
}

TEST_CASE("large: a prime takes Bluestein's algorithm in several passes") {
  check_complex<float>(Queue(), {8209}, 2);
}

TEST_CASE("large: three dimensions, and a convolution in two") {
  const Queue queue;
  check_complex<float>(queue, {2, 3, 5}, 2);
  check_convolution<float>(queue, {2, 3}, 2);
}

TEST_CASE("large: there and back at 606 x 606") {
  const Queue queue;
  const Fft<float> fft(queue, {606, 606});
  const Exact x = noise(fft.size());
  auto data = upload<float>(queue, x);
  fft.forward(data, data);
  check_close(data.to_vector(), fftw({606, 606}, x), {606, 606});
  fft.inverse(data, data);
  check_close(data.to_vector(), x, {606, 606}, 2);
}

TEST_CASE_TEMPLATE("sweep of large and prime lengths" * doctest::skip(), T, float, double) {
  const Queue queue;
  for (const std::size_t n : Lengths{257, 512, 1000, 1009, 1024, 2048, 2187, 2197, 3125, 4093, 4096, 8192,
                                     30030, 65537, 1000000, 1000003, 1 << 22}) {
    if (is_my_turn()) check_complex<T>(queue, {n}, n < 100000 ? 3 : 1);
  }
}

TEST_CASE_TEMPLATE("sweep of shapes" * doctest::skip(), T, float, double) {
  const Queue queue;
  for (const Lengths& lengths :
       {Lengths{606, 606}, {1515, 1515}, {512, 512}, {8192, 6}, {1, 7}, {64, 64, 64}, {17, 30, 19}}) {
    if (is_my_turn()) check_complex<T>(queue, lengths, 1);
  }
}

TEST_CASE_TEMPLATE("sweep of real transforms and convolutions" * doctest::skip(), T, float, double) {
  const Queue queue;
  for (const Lengths& lengths :
       {Lengths{1}, {2}, {15}, {101}, {1000}, {1024}, {10000}, {19, 12}, {4, 6, 9}}) {
    if (is_my_turn()) check_real<T>(queue, lengths, 3);
    if (is_my_turn()) check_convolution<T>(queue, lengths, 3);
  }
}

TEST_CASE_TEMPLATE("sweep of batches that outrun the prefetch" * doctest::skip(), T, float, double) {
  const Queue queue;
  for (const std::size_t n : Lengths{3, 101, 1001, 1024}) {
    if (is_my_turn()) check_complex<T>(queue, {n}, 1000000 / n);
    if (is_my_turn()) check_real<T>(queue, {n}, 1000000 / n);
  }
}

TEST_CASE_TEMPLATE("sweep of random lengths" * doctest::skip(), T, float, double) {
  const Queue queue;
  std::mt19937 random(sizeof(T));
  for (int i = 0; i < 40; ++i) {
    // Products of a few numbers up to 140 have primes of every kind.
    Lengths lengths{1 + random() % 140};
    for (auto more = random() % 3; more != 0; --more) {
      const std::size_t factor = 1 + random() % (lengths.back() < 2000 ? 140 : 12);
      if (random() % 4 == 0) lengths.push_back(1);
      lengths.back() *= factor;
    }
    if (is_my_turn()) check_real<T>(queue, lengths, 3);
    if (is_my_turn())
      i % 2 == 0 ? check_complex<T>(queue, lengths, 3) : check_convolution<T>(queue, lengths, 3);
  }
}

TEST_CASE("sweep of policies" * doctest::skip()) {
  const Queue queue;
  for (const FftPolicy& policy :
       {FftPolicy{2, 1, 1, 16}, {32, 256, 64, 4096}, {5, 100, 3, 100}, {32, 1, 1, 16, true}}) {
    for (const Lengths& lengths : {Lengths{256}, {45, 77}, {20000}}) {
      if (is_my_turn()) check_complex<float>(queue, lengths, 5, policy);
    }
  }
}

TEST_CASE_TEMPLATE("sweep of every length to 256" * doctest::skip(), T, float, double) {
  const Queue queue;
  for (std::size_t n = 1; n <= 256; ++n) {
    if (is_my_turn()) check_complex<T>(queue, {n}, 19);
  }
}
