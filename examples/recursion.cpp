// OpenCL C forbids recursion. Here it runs while the kernel is recorded, and leaves straight-line code.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <numbers>
#include <vector>

#include <kiln/kiln.hpp>

using namespace kiln;

namespace {

constexpr int n = 8;  // Each work-item sorts or transforms one row of this length.
constexpr int rows = 4;

// A bitonic sorting network, by plain constexpr functions.

constexpr void merge(Val<int>* keys, int count, bool ascending) {
  if (count == 1) return;
  const int middle = count / 2;
  for (int i = 0; i < middle; ++i) {
    auto low = min(keys[i], keys[i + middle]);
    auto high = max(keys[i], keys[i + middle]);
    keys[i] = ascending ? low : high;
    keys[i + middle] = ascending ? high : low;
  }
  merge(keys, middle, ascending);
  merge(keys + middle, middle, ascending);
}

constexpr void bitonic_sort(Val<int>* keys, int count, bool ascending) {
  if (count == 1) return;
  bitonic_sort(keys, count / 2, true);
  bitonic_sort(keys + count / 2, count / 2, false);
  merge(keys, count, ascending);
}

constexpr auto sort_rows = kernel("sort_rows", {"data"}, [](Builder& k, Global<int> data) {
  auto row = named("row", k.global_id(0) * n);
  std::array<Val<int>, n> keys;
  for (int i = 0; i < n; ++i) keys[i] = data[row + i];
  bitonic_sort(keys.data(), n, true);
  for (int i = 0; i < n; ++i) data[row + i] = keys[i];
});

// A radix-2 FFT, by template. The host computes the twiddle factors, and they are baked in.

using Complex = Vec<float, 2>;

std::complex<double> twiddle(int turn, int of) { return std::polar(1.0, -2 * std::numbers::pi * turn / of); }

Val<Complex> twiddled(const Val<Complex>& z, int turn, int of) {
  if (turn == 0) return z;
  if (4 * turn == of) return {z.y(), -z.x()};
  const std::complex<double> w = twiddle(turn, of);
  return {z.x() * w.real() - z.y() * w.imag(), z.x() * w.imag() + z.y() * w.real()};
}

template <int N, int First = 0, int Stride = 1>
std::array<Val<Complex>, N> fft(const Global<const Complex>& x) {
  if constexpr (N == 1) {
    return {x[First]};
  } else {
    auto even = fft<N / 2, First, 2 * Stride>(x);
    auto odd = fft<N / 2, First + Stride, 2 * Stride>(x);
    std::array<Val<Complex>, N> spectrum;
    for (int i = 0; i < N / 2; ++i) {
      auto turned = twiddled(odd[i], i, N);
      spectrum[i] = even[i] + turned;
      spectrum[i + N / 2] = even[i] - turned;
    }
    return spectrum;
  }
}

constexpr auto fft_rows =
    kernel("fft_rows", {"out", "in"}, [](Builder& k, Global<Complex> out, Global<const Complex> in) {
      auto row = named("row", k.global_id(0) * n);
      auto spectrum = fft<n>(in + row);
      for (int i = 0; i < n; ++i) out[row + i] = spectrum[i];
    });

bool sorts(const Queue& queue) {
  std::vector<int> keys(rows * n);
  for (int i = 0; i < rows * n; ++i) keys[i] = i * i * 37 % 23 - 11;
  Array data(queue, keys);
  queue.launch(sort_rows, grid(rows), data);

  for (auto row = keys.begin(); row != keys.end(); row += n) std::sort(row, row + n);
  return data.to_vector() == keys;
}

bool transforms(const Queue& queue) {
  std::vector<Complex> signal(rows * n);
  for (int i = 0; i < rows * n; ++i) signal[i] = {std::sin(i * i), std::cos(3 * i)};
  Array<Complex> out(queue, signal.size());
  queue.launch(fft_rows, grid(rows), out, Array(queue, signal));

  const std::vector<Complex> spectrum = out.to_vector();
  const auto exactly = [](const Complex& z) { return std::complex<double>(z[0], z[1]); };
  bool is_right = true;
  for (int i = 0; i < rows * n; ++i) {
    std::complex<double> sum;
    for (int j = 0; j < n; ++j) sum += exactly(signal[i / n * n + j]) * twiddle(i * j, n);
    is_right = is_right && std::abs(exactly(spectrum[i]) - sum) < 1e-5;
  }
  return is_right;
}

}  // namespace

int main() {
  std::printf("%s\n%s\n", source(sort_rows).c_str(), source(fft_rows).c_str());
  for (const Validation& verdict : {validate(sort_rows), validate(fft_rows)}) {
    if (!verdict.ok()) throw Error(verdict.to_string());
  }
  Queue queue;
  const bool is_right = sorts(queue) && transforms(queue);
  std::puts(is_right ? "Every row is right." : "The result is wrong.");
  return is_right ? 0 : 1;
}
