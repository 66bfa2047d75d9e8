// Element types, products, transforms and sparse matrices, described in the C++17 that nvcc compiles.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace bench {

enum class Type : std::uint8_t { u8, u16, u32, u64, f16, f32, f64, complex_f32, complex_f64, bf16, tf32 };

inline const char* name_of(Type type) {
  constexpr const char* names[] = {"uint8",  "uint16",        "uint32",         "uint64",   "half", "float",
                                   "double", "complex float", "complex double", "bfloat16", "TF32"};
  return names[static_cast<int>(type)];
}

inline std::size_t size_of(Type type) {
  constexpr std::size_t sizes[] = {1, 2, 4, 8, 2, 4, 8, 8, 16, 2, 4};
  return sizes[static_cast<int>(type)];
}

/// Calls `f` with a zero of one of the four types that BLAS has.
template <class F>
auto with_blas_type(Type type, const F& f) {
  if (type == Type::f32) return f(0.0F);
  if (type == Type::f64) return f(0.0);
  if (type == Type::complex_f32) return f(std::complex<float>());
  if (type == Type::complex_f64) return f(std::complex<double>());
  throw std::logic_error("BLAS has no such type");
}

/// The same for the primitives. They get one type of each size, since each type is slow to compile.
template <class F>
auto with_primitive_type(Type type, const F& f) {
  if (type == Type::u8) return f(std::uint8_t{});
  if (type == Type::u16) return f(std::uint16_t{});
  if (type == Type::f32) return f(0.0F);
  if (type == Type::u64) return f(std::uint64_t{});
  throw std::logic_error("the primitives are not compiled for this type");
}

/// The type of a `T`'s real part.
template <class T>
using RealOf = decltype(std::abs(T()));

/// What `T`s are summed in.
template <class T>
using TotalOf = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

inline std::size_t product_of(const std::vector<std::size_t>& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::size_t{1}, std::multiplies<>());
}

/// Random bits that depend on `x` alone.
inline std::uint64_t scrambled(std::uint64_t x) {
  x = (x ^ x >> 31U) * 0x9e37'79b9'7f4a'7c15;
  x = (x ^ x >> 29U) * 0xbf58'476d'1ce4'e5b9;
  return x ^ x >> 32U;
}

/// A dense matrix as BLAS takes it: stored by columns, so that `rows` is also its leading dimension.
struct BlasMatrix {
  int rows, columns;
  bool transposed;
};

/// `batch` products C = A B of dense matrices. They are stored by rows, but a transposed factor by columns.
struct Product {
  std::size_t m = 1, n = 1, k = 1, batch = 1;
  bool transposed_a = false, transposed_b = false;

  // BLAS stores C by columns, so it is asked for the transpose: `blas_b()` times `blas_a()`.
  [[nodiscard]] BlasMatrix blas_a() const { return stored(m, k, transposed_a); }
  [[nodiscard]] BlasMatrix blas_b() const { return stored(k, n, transposed_b); }

  [[nodiscard]] bool is_gemv() const { return batch == 1 && (m == 1 || n == 1); }
  /// The matrix of such a product. It is B if `m` is 1, and else A.
  [[nodiscard]] BlasMatrix gemv_matrix() const { return m == 1 ? blas_b() : stored(k, m, !transposed_a); }

 private:
  static BlasMatrix stored(std::size_t height, std::size_t width, bool transposed) {
    return {static_cast<int>(transposed ? height : width), static_cast<int>(transposed ? width : height),
            transposed};
  }
};

/// GELU's usual approximation is x / (1 + 2^(linear x + cubic x^3)).
constexpr float gelu_linear = -2.3022082F, gelu_cubic = -0.10294324F;

/// `batch` forward transforms of row-major data of one to three dimensions.
struct Transform {
  Type input;
  std::vector<std::size_t> lengths;
  std::size_t batch;

  [[nodiscard]] bool is_real() const { return input == Type::f32 || input == Type::f64; }
  /// The results in one line, of which real input has only the first half.
  [[nodiscard]] std::size_t line_results() const {
    return is_real() ? lengths.back() / 2 + 1 : lengths.back();
  }
  /// The results of one transform.
  [[nodiscard]] std::size_t results() const { return product_of(lengths) / lengths.back() * line_results(); }
  [[nodiscard]] std::size_t output_bytes() const {
    return batch * results() * size_of(input) * (is_real() ? 2 : 1);
  }
};

/// A matrix in compressed sparse rows. Each row's columns rise.
struct Csr {
  std::size_t rows = 0, columns = 0;
  std::vector<int> row_starts, column_indices;
  std::vector<double> values;
};

}  // namespace bench
