#pragma once

#include <kiln/algo/gemm.hpp>

#include <cblas.h>
#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <random>
#include <vector>

namespace kiln::test {

using Exact = std::complex<double>;

/// How one operand lies in its array.
struct Storage {
  bool column_major = false;
  int gap = 0;     ///< Elements between its lines.
  int origin = 0;  ///< Elements before the first.
};

struct Product {
  int m = 1, n = 1, k = 1;
  int batches = 1;
  Storage a{}, b{}, c{};
};

/// A batch of random matrices, and their exact values. All else in the array is NaN.
template <class T>
struct Operand {
  std::vector<Exact> values;
  Array<T> array;
  ArrayView<T, 3> matrices;

  Operand(const Queue& queue, int batches, int rows, int columns, Storage s, std::mt19937& random)
      : array(queue, s.origin + batches * (rows + s.gap) * (columns + s.gap)),
        matrices(view(array, {batches, rows, columns},
                      {(rows + s.gap) * (columns + s.gap), s.column_major ? 1 : columns + s.gap,
                       s.column_major ? rows + s.gap : 1},
                      s.origin)) {
    std::vector<T> host(array.size(), narrowed(NAN));
    std::uniform_real_distribution<double> any(-1, 1);
    for (int i = 0; i < batches * rows * columns; ++i) {
      const T x = narrowed({any(random), any(random)});
      host[static_cast<std::size_t>(s.origin + i / (rows * columns) * matrices.stride(0) +
                                    i / columns % rows * matrices.stride(1) +
                                    i % columns * matrices.stride(2))] = x;
      values.push_back(widened(x));
    }
    array = host;
  }

  static T narrowed(Exact x) {
    if constexpr (detail::Number<T>) {
      return static_cast<T>(x.real());
    } else {
      return static_cast<T>(x);
    }
  }
  static Exact widened(T x) { return Exact(static_cast<SumOf<T>>(x)); }
};

/// `alpha * a * b + beta * c` by OpenBLAS, for dense rows.
inline std::vector<Exact> blas_product(const Product& p, Exact alpha, const std::vector<Exact>& a,
                                       const std::vector<Exact>& b, Exact beta, std::vector<Exact> c) {
  for (int i = 0; i < p.batches && !c.empty(); ++i) {
    cblas_zgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, p.m, p.n, p.k, &alpha, a.data() + i * p.m * p.k,
                std::max(p.k, 1), b.data() + i * p.k * p.n, p.n, &beta, c.data() + i * p.m * p.n, p.n);
  }
  return c;
}

inline std::vector<Exact> magnitudes(std::vector<Exact> values) {
  for (Exact& x : values) x = std::abs(x);
  return values;
}

inline std::vector<Exact> conjugated_if(bool condition, std::vector<Exact> values) {
  for (Exact& x : values) x = condition ? std::conj(x) : x;
  return values;
}

/// Checks a product of random matrices against the manual's bound, and that nothing beside C is written.
template <class T, class C = T>
GemmPolicy check_product(const Queue& queue, const Product& p, const GemmOptions<SumOf<T>>& options = {}) {
  std::mt19937 random(7);
  const Operand<T> a(queue, p.batches, p.m, p.k, p.a, random), b(queue, p.batches, p.k, p.n, p.b, random);
  const Operand<C> c(queue, p.batches, p.m, p.n, p.c, random);
  const GemmPolicy policy = gemm(c.matrices, a.matrices, b.matrices, options);

  const Exact alpha(options.alpha), beta(options.beta);
  const auto expected = blas_product(p, alpha, conjugated_if(options.conjugate_a, a.values),
                                     conjugated_if(options.conjugate_b, b.values), beta, c.values);
  const auto scale = blas_product(p, std::abs(alpha), magnitudes(a.values), magnitudes(b.values),
                                  std::abs(beta), magnitudes(c.values));
  const double epsilon = std::numeric_limits<decltype(std::real(options.alpha))>::epsilon();
  const double relative = 2 * (p.k + 4) * epsilon + (options.tf32 ? 0x1p-10 : 0);
  const std::vector<C> result = c.matrices.to_vector();
  int wrong = 0;
  for (std::size_t i = 0; i < result.size(); ++i) {
    const double rounding = std::same_as<C, half>       ? 0x1p-11 * std::abs(expected[i]) + 0x1p-25
                            : std::same_as<C, bfloat16> ? 0x1p-8 * std::abs(expected[i])
                                                        : 0;
    const double error = std::abs(Operand<C>::widened(result[i]) - expected[i]);
    wrong += error <= relative * scale[i].real() + rounding ? 0 : 1;
  }
  std::size_t numbers = 0;
  for (const C& x : c.array.to_vector()) numbers += std::isnan(Operand<C>::widened(x).real()) ? 0U : 1U;
  INFO(p.m, " x ", p.n, " x ", p.k, " of ", sizeof(T), " bytes, ", to_string(policy), ", column-major ",
       p.a.column_major, p.b.column_major, p.c.column_major);
  CHECK(wrong == 0);
  CHECK(numbers == result.size());
  return policy;
}

}  // namespace kiln::test
