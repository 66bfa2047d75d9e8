// The arithmetic of a matrix product on several elements at once, in one vector of their real parts.
#pragma once

#include <kiln/group/matrix_tile.hpp>

#include "algo/gemm/operands.hpp"

namespace kiln::detail::product {

/// `Width` sums of `T`. The two parts of a complex one lie side by side, as they do in memory.
template <class T, int Width>
struct Runs {
  using Sum = SumOf<T>;
  using Real = std::conditional_t<Complex<T>, decltype(std::real(Sum{})), Sum>;
  static constexpr int parts = Complex<T> ? 2 : 1;
  using Run = Vec<Real, Width * parts>;

  /// The vector of `Count` lanes in which lane `i` is `lane(i)`.
  template <int Count = Width * parts>
  static Val<WithLanes<Real, Count>> made_of(const auto& lane) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return Val<WithLanes<Real, Count>>{lane(I)...};
    }(std::make_integer_sequence<int, Count>());
  }

  /// The run in which element `i` is `element(i)`.
  static Val<Run> of(const auto& element) {
    if constexpr (Complex<T>) {
      return made_of(
          [&](int i) -> Val<Real> { return i % 2 == 0 ? element(i / 2).real() : element(i / 2).imag(); });
    } else {
      return made_of(element);
    }
  }

  /// A GPU's compiler makes one load of an aligned vector, but several of a `vload`.
  static Val<Run> load(const Global<const T>& from, bool is_aligned, bool conjugate) {
    using Stored = std::conditional_t<Complex<T>, Real, T>;
    using Packed = Vec<Stored, Width * parts>;
    const auto first = from.template reinterpret<Stored>();
    const auto x = cast<Run>(is_aligned ? Val<Packed>(*from.template reinterpret<Packed>())
                                        : vload<Width * parts>(first));
    return conjugate ? made_of([&](int i) -> Val<Real> { return i % 2 == 0 ? x[i] : -x[i]; }) : x;
  }

  static Val<Run> add_product(const Val<Run>& sum, const Val<Run>& a, const Val<Run>& x) {
    if constexpr (Complex<T>) {
      const auto swapped = made_of([&](int i) -> Val<Real> { return a[i ^ 1]; });
      const auto reals = made_of([&](int i) -> Val<Real> { return x[i & ~1]; });
      return sum + a * reals +
             swapped * made_of([&](int i) -> Val<Real> { return i % 2 == 0 ? -x[i + 1] : x[i]; });
    } else {
      return sum + a * x;
    }
  }

  /// `x`, with zeros in place of its first `count` elements.
  static Val<Run> without_first(const Val<Run>& x, const Val<int>& count) {
    const auto positions = made_of([](int i) { return static_cast<Real>(i); });
    return select(positions >= cast<Real>(count * parts), x, Val<Run>(Real{}));
  }

  template <class Lanes>
  static Val<Sum> element(const Val<Lanes>& x, int i) {
    if constexpr (Complex<T>) {
      return {x[2 * i], x[2 * i + 1]};
    } else if constexpr (Vector<Lanes>) {
      return x[i];
    } else {
      return x;
    }
  }

  /// Adds the upper half of a vector to the lower, until one element is left.
  template <class Lanes>
  static Val<Sum> total(const Val<Lanes>& x) {
    if constexpr (constexpr int count = lanes_of<Lanes> / 2; count < parts) {
      return element(x, 0);
    } else {
      const auto lower = made_of<count>([&](int i) -> Val<Real> { return x[i]; });
      return total<WithLanes<Real, count>>(lower +
                                           made_of<count>([&](int i) -> Val<Real> { return x[count + i]; }));
    }
  }
};

/// One sum, which may be a semiring's.
template <class T>
struct Runs<T, 1> {
  using Run = SumOf<T>;

  static Val<Run> of(const auto& element) { return element(0); }
  static Val<Run> element(const Val<Run>& x, int /*i*/) { return x; }
  static Val<Run> total(const Val<Run>& x) { return x; }
};

}  // namespace kiln::detail::product
