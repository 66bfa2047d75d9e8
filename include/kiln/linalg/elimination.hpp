// Gaussian elimination by one work-item, on a matrix in its registers or in memory.
#pragma once

#include <kiln/group/matrix_tile.hpp>
#include <kiln/linalg/numbers.hpp>

#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <span>

namespace kiln {

/// The elements of a matrix that can be factored: `float`, `double`, or a `std::complex` of either.
template <class T>
concept Factorable = std::same_as<T, float> || std::same_as<T, double> ||
                     std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

namespace detail::linalg::dense {

/// `x - a * b`, with each operand read once.
template <class T>
Val<T> minus_product(Builder& k, const Val<T>& x, const Val<T>& a, const Val<T>& b) {
  if constexpr (std::floating_point<T>) {
    return k.var(x - a * b);
  } else {
    return k.var(add_product<T>(k.var(x), k.var(-a), k.var(b)));
  }
}

template <class T>
using PivotKey = std::conditional_t<sizeof(RealPart<T>) == 4, std::uint32_t, std::uint64_t>;

/// The bits of a magnitude are in the same order. A NaN's are the largest, so it is chosen, and then
/// reported.
template <class T>
Val<PivotKey<T>> pivot_key(const Val<T>& x) {
  return bit_cast<PivotKey<T>>(magnitude(x));
}

/// LAPACK's `info`: 0, or 1 more than the first column whose pivot is not positive and finite.
template <class Real>
void note_pivot(Val<int>& info, const Val<int>& column, const Val<Real>& size) {
  info = select(info != 0 || (size > 0 && size <= std::numeric_limits<Real>::max()), info, column + 1);
}

/// Divides many numbers by one. A product with the reciprocal is much cheaper than a division, and one step
/// of Newton's method makes it as good: equal rows still cancel exactly.
template <class T>
class Divisor {
  using Real = RealPart<T>;

 public:
  /// A tiny divisor is scaled up first, or its reciprocal would overflow.
  Divisor(Builder& k, const Val<T>& x)
      : k_(k),
        scale_(k.var(select(magnitude(x) < std::numeric_limits<Real>::min(), Real(0x1p60), Real(1)))),
        value_(k.var(x * scale_)),
        reciprocal_(k.var(reciprocal(k, value_), "reciprocal")) {}

  [[nodiscard]] Val<T> divide(const Val<T>& x) const {
    const Val<T> scaled = k_.var(x * scale_);
    const Val<T> guess = minus_product<T>(k_, T{}, -scaled, reciprocal_);
    return minus_product<T>(k_, guess, minus_product<T>(k_, -scaled, -guess, value_), reciprocal_);
  }

 private:
  static Val<T> reciprocal(Builder& k, const Val<T>& x) {
    if constexpr (std::floating_point<T>) {
      return 1 / x;
    } else {
      const auto shrink = k.var(1 / fmax(fabs(x.real()), fabs(x.imag())));  // So that the squares fit.
      const auto unit = k.var(x * shrink);
      return conj(unit) * (shrink / norm(unit));
    }
  }

  Builder& k_;
  Val<Real> scale_;
  Val<T> value_, reciprocal_;
};

/// The square root of a Cholesky pivot, and the division by it, both from one reciprocal root.
template <class Real>
class Root {
 public:
  Root(Builder& k, const Val<Real>& square) : k_(k), reciprocal_(k.var(rsqrt(square), "reciprocal")) {
    const auto guess = k.var(square * reciprocal_);
    value_ = k.var(guess + (square - guess * guess) * (reciprocal_ * Real(0.5)), "root");
  }

  [[nodiscard]] Val<Real> value() const { return value_; }

  template <class T>
  [[nodiscard]] Val<T> divide(const Val<T>& x) const {
    const Val<T> guess = k_.var(x * reciprocal_);
    return k_.var(guess + (x - guess * value_) * reciprocal_);
  }

 private:
  Builder& k_;
  Val<Real> reciprocal_, value_;
};

/// A row-major matrix in registers, whose loops unroll. `V` is a `Val`, which may be const.
template <class V>
struct InRegisters {
  using value_type = typename V::value_type;
  using Index = int;

  Builder& k;
  V* values;
  int rows, columns;

  V& operator()(int i, int j) const { return values[i * columns + j]; }

  static void each(int begin, int end, const auto& body) {
    for (int i = begin; i < end; ++i) body(i);
  }

  /// Exchanges row `j` and row `other`, which is `least` or more. Registers take no traced index.
  void swap_rows(int j, const Val<int>& other, int least) const {
    for (int i = least; i < rows; ++i) {
      if (i == j) continue;
      const auto is_other = k.var(other == i);
      for (int c = 0; c < columns; ++c) {
        const auto upper = (*this)(j, c), lower = (*this)(i, c);
        (*this)(j, c) = k.var(select(is_other, lower, upper));
        (*this)(i, c) = k.var(select(is_other, upper, lower));
      }
    }
  }
};

/// A matrix in global memory, whose loops run on the device. `T` may be const.
template <class T>
struct InMemory {
  using value_type = std::remove_const_t<T>;
  using Index = Val<int>;

  Builder& k;
  Global<T> first;
  Val<std::int64_t> row_stride, column_stride;
  Val<int> rows, columns;

  auto& operator()(const Val<int>& i, const Val<int>& j) const {
    return first[i * row_stride + j * column_stride];
  }

  void each(const Val<int>& begin, const Val<int>& end, const auto& body) const {
    for (auto i : k.range(begin, end)) body(i);
  }

  void swap_rows(const Val<int>& j, const Val<int>& other, const Val<int>& /*least*/) const {
    each(0, columns, [&](const Val<int>& c) { std::swap((*this)(j, c), (*this)(other, c)); });
  }
};

/// Cholesky's factorization of the lower triangle. Returns the `info`.
template <class Matrix, class T = typename Matrix::value_type, class Index = typename Matrix::Index>
Val<int> factor_cholesky(const Matrix& a) {
  Builder& k = a.k;
  auto info = k.var(0, "info");
  a.each(0, a.rows, [&](const Index& j) {
    const auto remainder = [&](const Index& i) {
      auto x = k.var(a(i, j));
      a.each(0, j, [&](const Index& c) { x = minus_product<T>(k, x, a(i, c), conjugate(a(j, c))); });
      return x;
    };
    const auto pivot = k.var(real_part(remainder(j)), "pivot");
    note_pivot(info, j, pivot);
    const Root root(k, pivot);
    a(j, j) = Val<T>(root.value());
    a.each(j + 1, a.rows, [&](const Index& i) { a(i, j) = root.divide(remainder(i)); });
  });
  return info;
}

/// Notes an LU pivot, and returns what to divide its column by. Under a zero are only zeros, which stay.
template <class T>
Divisor<T> pivot_divisor(Builder& k, Val<int>& info, const Val<int>& column, const Val<T>& pivot) {
  const auto size = k.var(magnitude(pivot));
  note_pivot(info, column, size);
  return {k, k.var(select(size == 0, Val<T>(T{1}), pivot))};
}

/// Exchanges row `j` with the row of its column's pivot, and returns that.
template <class Matrix, class T = typename Matrix::value_type, class Index = typename Matrix::Index>
Val<int> swap_in_pivot(const Matrix& a, const std::type_identity_t<Index>& j) {
  Builder& k = a.k;
  auto chosen = k.var(j, "chosen");
  auto largest = k.var(pivot_key<T>(a(j, j)), "largest");
  a.each(j + 1, a.rows, [&](const Index& i) {
    const auto size = k.var(pivot_key<T>(a(i, j)));
    chosen = select(size > largest, i, chosen);
    largest = select(size > largest, size, largest);
  });
  a.swap_rows(j, chosen, j);
  return chosen;
}

/// LU with partial pivoting, whose interchanges go to the one column of `pivots`. Returns the `info`.
template <class Matrix, class T = typename Matrix::value_type, class Index = typename Matrix::Index>
Val<int> factor_lu(const Matrix& a, const auto& pivots) {
  Builder& k = a.k;
  auto info = k.var(0, "info");
  a.each(0, a.rows, [&](const Index& j) {
    pivots(j, 0) = swap_in_pivot(a, j);
    const Divisor<T> pivot = pivot_divisor(k, info, j, k.var(a(j, j)));
    a.each(j + 1, a.rows, [&](const Index& i) {
      const Val<T> multiplier = pivot.divide(a(i, j));
      a(i, j) = multiplier;
      a.each(j + 1, a.rows,
             [&](const Index& c) { a(i, c) = minus_product<T>(k, a(i, c), multiplier, a(j, c)); });
    });
  });
  return info;
}

/// A triangular factor, as a part of the matrix that stores it.
enum class Triangle : std::uint8_t {
  unit_lower,  ///< The L of LU, whose diagonal of ones is not stored.
  upper,       ///< The U of LU.
  lower,       ///< Cholesky's L.
  adjoint,     ///< Its conjugate transpose.
};

constexpr bool is_upper(Triangle triangle) {
  return triangle == Triangle::upper || triangle == Triangle::adjoint;
}

template <class T>
Val<T> element_of(Triangle triangle, const auto& factors, const auto& i, const auto& j) {
  return triangle == Triangle::adjoint ? conjugate(factors(j, i)) : Val<T>(factors(i, j));
}

/// Forward or back substitution, which overwrites the one column of `b`.
template <class Column, class T = typename Column::value_type, class Index = typename Column::Index>
void substitute(Triangle triangle, const auto& factors, const Column& b) {
  Builder& k = b.k;
  const auto nth = [&](const Index& step) { return is_upper(triangle) ? Index(b.rows - 1 - step) : step; };
  b.each(0, b.rows, [&](const Index& step) {
    const Index i = nth(step);
    auto x = k.var(b(i, 0));
    b.each(0, step, [&](const Index& earlier) {
      x = minus_product<T>(k, x, element_of<T>(triangle, factors, i, nth(earlier)), b(nth(earlier), 0));
    });
    if (triangle != Triangle::unit_lower)
      x = Divisor<T>(k, k.var(element_of<T>(triangle, factors, i, i))).divide(x);
    b(i, 0) = x;
  });
}

}  // namespace detail::linalg::dense
}  // namespace kiln
