// Binary searches in a sorted array, as expressions.
#pragma once

#include <kiln/algo/sort.hpp>
#include <kiln/array/operators.hpp>

#include <cstddef>

namespace kiln {
namespace detail::lazy {

template <class Less, bool SkipsEqual>
struct BinarySearch {
  [[no_unique_address]] Less less;

  // The steps depend only on the size, so neighbouring work-items stay together.
  template <class T, class U>
  Val<std::size_t> operator()(Builder& k, const Span<const T>& sorted, const Val<U>& value) const {
    const auto comes_before = [&](const Val<std::size_t>& i) -> Val<bool> {
      const auto element = k.var(sorted[i], "element");
      if constexpr (SkipsEqual) {
        return !less(value, element);
      } else {
        return less(element, value);
      }
    };
    auto first = k.var(std::size_t{0}, "first"), left = k.var(sorted.size(), "left");
    k.while_([&] { return left != 0U; },
             [&] {
               const auto is_beyond = k.var(comes_before(first + (left - 1U) / 2U));
               first += select(is_beyond, left - left / 2U, std::size_t{0});
               left /= 2U;
             });
    return first;
  }
};

template <bool SkipsEqual, class T, Numeric U>
inline constexpr bool is_pure<BinarySearch<sorting::InSortOrder<>, SkipsEqual>, Whole<T, false>, U> =
    Numeric<T>;

}  // namespace detail::lazy

/// For each element of `values`, how many of `sorted` come before it: the first place where it could be
/// inserted. `sorted` is in the order of `less`, by default that of `sort`.
template <class T, detail::Elementwise X, class Less = detail::sorting::InSortOrder<>>
Expression<std::size_t> lower_bound(const detail::Elements<T>& sorted, const X& values,
                                    const Less& less = {}) {
  return kiln::map(detail::lazy::BinarySearch<Less, false>{less}, whole(Slice<const T>(sorted), unchecked),
                   values);
}

/// The same for the last such place.
template <class T, detail::Elementwise X, class Less = detail::sorting::InSortOrder<>>
Expression<std::size_t> upper_bound(const detail::Elements<T>& sorted, const X& values,
                                    const Less& less = {}) {
  return kiln::map(detail::lazy::BinarySearch<Less, true>{less}, whole(Slice<const T>(sorted), unchecked),
                   values);
}

/// These are more specialized than the standard library's, which a call without `kiln::` may find too.
///@{
template <template <class> class X, class T, class Less>
  requires detail::DeviceElements<X<T>>
Expression<std::size_t> lower_bound(const X<T>& sorted, const X<T>& values, const Less& less) {
  return kiln::lower_bound(sorted, Expression(values), less);
}

template <template <class> class X, class T, class Less>
  requires detail::DeviceElements<X<T>>
Expression<std::size_t> upper_bound(const X<T>& sorted, const X<T>& values, const Less& less) {
  return kiln::upper_bound(sorted, Expression(values), less);
}
///@}

}  // namespace kiln
