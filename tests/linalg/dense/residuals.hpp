// Random batches on the host and the device, and the residuals by which LAPACK tests its factorizations.
#pragma once

#include <doctest/doctest.h>

#include <kiln/linalg/factorizations.hpp>

#include <algorithm>
#include <complex>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace kiln::test {

using Exact = std::complex<double>;

/// LAPACK's threshold, for residuals in units of the rounding error.
inline constexpr double residual_limit = 30;

enum class Storage : std::uint8_t { rows, columns, padded, backwards };

/// `count` matrices on the host, among elements that belong to none and must not change.
template <class T>
struct HostBatch {
  static constexpr float filler = 777;

  int count, rows, columns;
  std::array<int, 3> strides{};
  int origin = 0;
  std::vector<T> memory;
  mutable std::optional<Slice<T>> copy;  ///< The latest on the device.

  HostBatch(int matrices, int height, int width, Storage storage)
      : count(matrices), rows(height), columns(width) {
    strides = {rows * columns, columns, 1};
    if (storage == Storage::columns) strides = {rows * columns, 1, rows};
    if (storage == Storage::padded) strides = {rows * (columns + 3) + 5, columns + 3, 1};
    if (storage == Storage::backwards) strides = {2, -2 * count * columns, 2 * count};
    origin = storage == Storage::backwards ? -strides[1] * (rows - 1) : storage == Storage::padded ? 1 : 0;
    const auto size = count * (storage == Storage::backwards ? 2 * rows * columns : strides[0]) + 1;
    memory.assign(static_cast<std::size_t>(size), T(filler));
    std::mt19937 random(static_cast<unsigned>(rows + 1000 * columns));
    const auto draw = [&] { return static_cast<float>(random() % 65536) / 32768 - 1; };
    each([&](int m, int i, int j) {
      T& x = (*this)(m, i, j);
      x = draw();
      if constexpr (!std::floating_point<T>) x.imag(draw());
    });
  }

  [[nodiscard]] std::size_t place(int m, int i, int j) const {
    const int index = origin + m * strides[0] + i * strides[1] + j * strides[2];
    return static_cast<std::size_t>(index);
  }
  T& operator()(int m, int i, int j) { return memory[place(m, i, j)]; }
  [[nodiscard]] Exact at(int m, int i, int j) const { return Exact(memory[place(m, i, j)]); }

  void each(const auto& visit) const {
    for (int e = 0; e < count * rows * columns; ++e)
      visit(e / (rows * columns), e / columns % rows, e % columns);
  }

  /// Makes the lower triangle that of a positive definite matrix, and poisons the upper one.
  void make_definite() {
    each([&](int m, int i, int j) {
      if (i == j) (*this)(m, i, j) = 3 * std::sqrt(static_cast<float>(rows));
      if (i < j) (*this)(m, i, j) = std::numeric_limits<float>::quiet_NaN();
    });
  }

  [[nodiscard]] ArrayView<T, 3> on_device(const Queue& queue) const {
    copy.emplace(Array<T>(queue, memory).slice(0, memory.size()));
    return view(*copy, {count, rows, columns}, {strides[0], strides[1], strides[2]}, origin);
  }

  /// The batch as the device has left its latest copy, in which nothing else may have changed.
  [[nodiscard]] HostBatch after(bool only_lower = false) const {
    HostBatch result = *this, rest = *this;
    if (copy) result.memory = copy->to_vector();
    each([&](int m, int i, int j) {
      if (!only_lower || j <= i) rest(m, i, j) = result(m, i, j);
    });
    CHECK(std::memcmp(rest.memory.data(), result.memory.data(), memory.size() * sizeof(T)) == 0);
    return result;
  }
};

/// The largest sum of a column's magnitudes, or NaN.
double norm_1(int rows, int columns, const auto& element) {
  double most = 0;
  for (int j = 0; j < columns; ++j) {
    double sum = 0;
    for (int i = 0; i < rows; ++i) sum += std::abs(element(i, j));
    if (std::isnan(sum)) return sum;
    most = std::max(most, sum);
  }
  return most;
}

template <class T>
inline constexpr double rounding_error = std::numeric_limits<decltype(std::real(T{}))>::epsilon() / 2;

/// Matrix `m`, whole if only its lower triangle is stored.
template <class T>
auto matrix_of(const HostBatch<T>& a, int m, bool is_hermitian) {
  return [&a, m, is_hermitian](int i, int j) {
    return is_hermitian && i < j ? std::conj(a.at(m, j, i)) : a.at(m, i, j);
  };
}

/// ‖L Lᴴ - A‖ / (n ‖A‖ ε).
template <class T>
double cholesky_residual(const HostBatch<T>& a, const HostBatch<T>& l, int m) {
  const int n = a.rows;
  const auto whole = matrix_of(a, m, true);
  const auto difference = [&](int i, int j) {
    Exact sum = -whole(i, j);
    for (int c = 0; c <= std::min(i, j); ++c) sum += l.at(m, i, c) * std::conj(l.at(m, j, c));
    return sum;
  };
  return norm_1(n, n, difference) / (n * norm_1(n, n, whole) * rounding_error<T>);
}

/// ‖L U - P A‖ / (n ‖A‖ ε), or infinity unless the pivots are those of partial pivoting.
template <class T>
double lu_residual(const HostBatch<T>& a, const HostBatch<T>& f, const std::vector<int>& pivots, int m) {
  const int n = a.rows;
  std::vector<int> order(static_cast<std::size_t>(n));
  const auto source = order.begin();
  std::iota(order.begin(), order.end(), 0);
  for (int j = 0; j < n; ++j) {
    const int other = (pivots.begin() + m * n)[j];
    if (other < j || other >= n) return INFINITY;
    std::swap(source[j], source[other]);
    // Complex pivots are chosen by the sum of their parts.
    for (int i = j + 1; i < n; ++i) {
      if (std::abs(f.at(m, i, j)) > (std::floating_point<T> ? 1 : 1.415)) return INFINITY;
    }
  }
  const auto difference = [&](int i, int j) {
    Exact sum = (i <= j ? f.at(m, i, j) : 0) - a.at(m, source[i], j);
    for (int c = 0; c < std::min(i, j + 1); ++c) sum += f.at(m, i, c) * f.at(m, c, j);
    return sum;
  };
  return norm_1(n, n, difference) / (n * norm_1(n, n, matrix_of(a, m, false)) * rounding_error<T>);
}

/// ‖A X - B‖ / (‖A‖ ‖X‖ ε).
template <class T>
double solve_residual(const auto& a, const HostBatch<T>& x, const HostBatch<T>& b, int m) {
  const int n = b.rows;
  const auto difference = [&](int i, int j) {
    Exact sum = -b.at(m, i, j);
    for (int c = 0; c < n; ++c) sum += a(i, c) * x.at(m, c, j);
    return sum;
  };
  return norm_1(n, b.columns, difference) /
         (norm_1(n, n, a) * norm_1(n, b.columns, matrix_of(x, m, false)) * rounding_error<T>);
}

struct Trial {
  int n;
  int count = 1;
  int sides = 1;
  Storage storage = Storage::rows;
  float scale = 1;  ///< Of the matrices' elements.
};

/// Factors a random batch, solves with the factors, and checks both residuals of each matrix.
template <class T>
void check_factorization(const Queue& queue, bool is_lu, const Trial& trial) {
  INFO(std::string(is_lu ? "lu of " : "cholesky of "), trial.count, " x ", trial.n, ", storage ",
       static_cast<int>(trial.storage), ", ", trial.sides, " sides, elements of ", sizeof(T), " bytes");
  HostBatch<T> a(trial.count, trial.n, trial.n, trial.storage);
  const HostBatch<T> b(trial.count, trial.n, trial.sides, trial.storage);
  if (!is_lu) a.make_definite();
  a.each([&](int m, int i, int j) { a(m, i, j) *= trial.scale; });
  const auto factors = a.on_device(queue), sides = b.on_device(queue);
  Array<int> pivots(queue, trial.count * trial.n);
  is_lu ? lu(factors, pivots) : cholesky(factors);
  is_lu ? lu_solve(factors, pivots, sides) : cholesky_solve(factors, sides);
  const HostBatch<T> f = a.after(!is_lu), x = b.after();
  const std::vector<int> rows = pivots.to_vector();
  for (int m = 0; m < trial.count; ++m) {
    INFO("matrix ", m);
    CHECK((is_lu ? lu_residual(a, f, rows, m) : cholesky_residual(a, f, m)) < residual_limit);
    CHECK(solve_residual(matrix_of(a, m, !is_lu), x, b, m) < residual_limit);
  }
}

}  // namespace kiln::test
