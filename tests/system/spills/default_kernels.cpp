// Writes the kernels that the algorithms choose for a GPU, such as pvc, to the current folder, and runs none.
#include <kiln/algo/fft.hpp>
#include <kiln/algo/gemm.hpp>
#include <kiln/kiln.hpp>
#include <kiln/linalg/factorizations.hpp>

#include <array>
#include <complex>
#include <fstream>
#include <string>
#include <vector>

#include "algo/capture.hpp"
#include "runtime/text.hpp"
#include "tune/launches.hpp"

namespace {

using namespace kiln;
using detail::join;

/// What the chips' drivers report.
Target chip_target(const std::string& chip) {
  const bool is_amd = chip.starts_with("gfx"), is_pvc = chip == "pvc";
  const int intel_sizes = is_pvc ? 16 | 32 : 8 | 16 | 32;
  const std::size_t intel_group = chip == "tgllp" ? 512 : 1024;
  return {.kind = DeviceKind::gpu,
          .vendor = is_amd ? Vendor::amd : Vendor::intel,
          .fp16 = true,
          .fp64 = is_amd || is_pvc,
          .int64_atomics = true,
          .subgroups = true,
          .subgroup_shuffles = !is_amd,
          .subgroup_ballots = !is_amd,
          .subgroup_sizes = is_amd ? 0 : intel_sizes,
          .compute_units = 96,
          .vector_bytes = 4,
          .max_group_size = is_amd ? 256 : intel_group,
          .local_memory = is_pvc ? 131072U : 65536U};
}

/// Writes NAME.0.cl for the first launch of `work`, and so on.
void save(const Queue& queue, const std::string& name, FunctionRef<void()> work) {
  detail::algo::Capture capture(queue);
  const Candidate launches = capture.launches_of(work);
  int count = 0;
  for (const auto& launch : detail::tuning::launches_of(launches).steps)
    std::ofstream(join(name, ".", count++, ".cl")) << launch.generated.text;
}

template <class T>
void save_products(const Queue& queue, const char* type) {
  for (const auto& shape : {std::array<std::size_t, 3>{2048, 2048, 2048},
                            {1001, 301, 503},
                            {100, 100, 8192},
                            {4096, 16, 2048},
                            {16, 16, 20000},
                            {48, 48, 20000},
                            {4096, 1, 2048},
                            {4096, 4, 2048},
                            {4, 4096, 2048}}) {
    const std::size_t m = shape[0], n = shape[1], k = shape[2];
    Array<T> a(queue, m * k, uninitialized), b(queue, k * n, uninitialized), c(queue, m * n, uninitialized);
    const SumOf<T> beta = m % 2 == 0 ? 0 : 2;  // To add to C at its edges takes the most registers.
    save(queue, join("gemm_", type, "_", m, "x", n, "x", k),
         [&] { gemm(view(c, {m, n}), view(a, {m, k}), view(b, {k, n}), {.beta = beta}); });
  }
}

template <class T>
void save_transforms(const Queue& queue, const char* type) {
  using Lengths = std::vector<std::size_t>;
  std::vector<Lengths> shapes{{512, 512}, {1000, 1000}, {127, 127}};
  for (const std::size_t n : Lengths{64, 303, 1000, 1001, 1009, 1024, 3000, 4096, 100000, 1 << 20})
    shapes.push_back({n});
  for (const Lengths& lengths : shapes) {
    const Fft<T> fft(queue, lengths);
    Array<std::complex<T>> x(queue, fft.size(), uninitialized), y(queue, fft.size(), uninitialized);
    const std::string name = join("fft_", type, "_", lengths[0], lengths.size() == 2 ? "_squared" : "");
    save(queue, name, [&] { fft.forward(x, y); });
    if (fft.size() == 1001)
      save(queue, name + "_real",
           [&] { fft.forward(Array<T>(queue, 1001, uninitialized), y.slice(0, 501)); });
    if (fft.size() != 1000 && fft.size() != 4096) continue;
    Array<T> real(queue, fft.size(), uninitialized);
    save(queue, name + "_convolve", [&] { fft.convolve(y, x, y); });
    save(queue, name + "_real", [&] {
      fft.forward(real, y.slice(0, fft.half_size()));
      fft.inverse(y.slice(0, fft.half_size()), real);
    });
  }
}

/// The largest sizes that a work-item and a team take, and a batch of panels.
template <class T>
void save_factorizations(const Queue& queue, const char* type) {
  constexpr std::size_t count = 100;
  for (const std::size_t n : {4U, 5U, 8U, 16U, 32U, 48U}) {
    Array<T> m(queue, count * n * n, uninitialized), b(queue, count * n, uninitialized);
    Array<int> pivots(queue, count * n, uninitialized);
    const auto a = view(m, {count, n, n});
    save(queue, join("dense_", type, "_", n), [&] {
      cholesky(a);
      cholesky_solve(a, b);
      lu(a, pivots);
      lu_solve(a, pivots, b);
    });
  }
}

/// Rows that stay in registers, whole and ragged, and rows that are read again, whole and in parts.
template <class T>
void save_rows(const Queue& queue, const char* type) {
  constexpr std::size_t most = 1 << 24;
  Array<T> x(queue, most, uninitialized), y(queue, most, uninitialized);
  for (const std::size_t length : {100U, 500U, 2000U, 4096U, 5000U}) {
    for (const int along : {0, 1}) {
      const std::size_t rows = along == 0 ? length : most / length,
                        columns = along == 0 ? most / length : length;
      const auto u = view(x.slice(0, rows * columns), {rows, columns});
      auto out = view(y.slice(0, rows * columns), {rows, columns});
      const Axis kept = axis(along).keep();
      const std::string shape = join(type, "_", length, "_along_", along);
      const auto e = exp(u - max(u, kept));
      save(queue, "rows_softmax_" + shape, [&] { out = e / sum(e, kept); });
      const auto d = u - mean(u, kept);
      save(queue, "rows_layer_norm_" + shape, [&] { out = d * rsqrt(mean(d * d, kept)); });
    }
  }
}

template <class T>
void save_primitives(const Queue& queue, const char* type) {
  constexpr std::size_t side = 4096, n = side * side;
  Array<T> x(queue, n, uninitialized), y(queue, n, uninitialized), total(queue, 1), line(queue, side);
  Array<unsigned> values(queue, n, uninitialized), bins(queue, 256);
  Array<std::size_t> index(queue, 1);
  const auto add = [&](const char* name, FunctionRef<void()> work) {
    save(queue, join(name, "_", type), work);
  };
  add("sum", [&] { sum(x, total); });
  add("sum_rows", [&] { sum(x, line, axis(1, {side, side})); });
  add("sum_columns", [&] { sum(x, line, axis(0, {side, side})); });
  add("argmax", [&] { argmax(x, index, axis(1, {1, n})); });
  add("distances", [&] {
    const auto u = view(x, {side, side}).template slice<1>(0, 1);
    const auto d = view(x, {side, 1, side}).template slice<2>(0, 3) - broadcast(u, {1, side, 3});
    view(y, {side, side}) = sqrt(sum(d * d, axis(2)));
  });
  add("scan", [&] { inclusive_scan(x, y); });
  add("copy_if", [&] { kiln::copy_if(x, y, [](auto a) { return a > 0; }, index); });
  add("histogram", [&] { histogram(x, bins, 0, 256); });
  add("sort", [&] { sort(x); });
  add("sort_pairs", [&] { sort_by_key(x, values); });
  add("sort_merge", [&] { sort(x, [](auto a, auto b) { return a < b; }); });
  add("sort_merge_pairs", [&] { sort_by_key(x, values, [](auto a, auto b) { return a < b; }); });
  add("statement", [&] {
    y = 2 * x + exp(y);
    view(y, {side, side}) = view(x, {side, side}).transposed();
    y = neighbour(x, {1}, clamped_edges) + x;
    const auto u = view(x, {256, 256, 256});
    view(y, {256, 256, 256}) =
        neighbour(u, {1, 0, 0}, clamped_edges) + neighbour(u, {0, -1, 0}, clamped_edges) - u;
  });
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  // No kernel is built, so any device can stand in for the chip.
  const Queue queue;
  const_cast<Target&>(queue.device().target()) = chip_target(arguments[1]);
  detail::algo::algorithm_state(queue).set_records({std::nullopt, false});

  save_products<half>(queue, "half");
  save_products<bfloat16>(queue, "bfloat16");
  save_products<float>(queue, "float");
  save_products<std::complex<float>>(queue, "complex_float");
  save_transforms<float>(queue, "float");
  save_factorizations<float>(queue, "float");
  save_rows<float>(queue, "float");
  save_primitives<float>(queue, "float");
  if (!queue.target().fp64) return 0;
  save_products<double>(queue, "double");
  save_products<std::complex<double>>(queue, "complex_double");
  save_transforms<double>(queue, "double");
  save_factorizations<double>(queue, "double");
  save_rows<double>(queue, "double");
  save_primitives<double>(queue, "double");
}
