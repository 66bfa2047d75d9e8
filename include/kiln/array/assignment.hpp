// Assignments to arrays: `assign`, and the operators such as `+=`.
#pragma once

#include <kiln/array/operators.hpp>

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace kiln {
namespace detail::lazy {

template <class X>
inline constexpr bool is_writable = Output<X>;
template <class T, std::size_t Rank>
inline constexpr bool is_writable<ArrayView<T, Rank>> = !std::is_const_v<T>;
template <class T, std::size_t Rank>
inline constexpr bool is_writable<const ArrayView<T, Rank>> = !std::is_const_v<T>;

/// The left side of an assignment. It may be read-only, so that `target_term` can explain that error.
template <class X>
concept Destination = Elementwise<std::remove_cvref_t<X>>;

/// An array, a slice or a view of `T`.
template <class X, class T>
concept StoredElements =
    Elementwise<X> && std::same_as<ElementOf<X>, T> && !std::derived_from<X, Expression<T>>;

template <class X>
Term target_term(X& target) {
  static_assert(is_writable<X>,
                "kiln: this cannot be assigned to; a target is an array, a slice, a view or a DeviceScalar, "
                "and not read-only");
  using T = ElementOf<X>;
  if constexpr (std::same_as<X, DeviceScalar<T>>) {
    return term_of(static_cast<const Elements<T>&>(target));
  } else {
    return term_of(target);
  }
}

}  // namespace detail::lazy

/// `target = source`, put off until `fuse` runs it. Made by `assign`.
struct [[nodiscard]] Assignment {
  detail::lazy::Statement statement;  ///< For Kiln's own layers.
};

/// For `fuse`: `target = source`, where the source is an expression, an array or a scalar.
template <detail::lazy::Destination Target, detail::lazy::Source Source>
Assignment assign(Target&& target, const Source& source) {
  using namespace detail::lazy;
  using T = ElementOf<Target>;
  Term value = converted<T>(source);
  // A later statement gets this value in place of a load, so it must be rounded as the store rounds it.
  if constexpr (detail::Numeric<T> && !StoredElements<Source, T>) {
    if constexpr (detail::ShortFloat<detail::Lane<T>>) value = kiln::cast<T>(Expression<T>(value)).term();
  }
  return {Statement::assignment(target_term(target), std::move(value))};
}

namespace detail {
namespace lazy {

inline void run(const Assignment& assignment) { run_assignments({&assignment.statement, 1}); }

template <Op Operation, class Target, class X>
void update(Target& target, const X& x) {
  using T = ElementOf<Target>;
  const auto result = ForEachElement<BinaryRule<Operation>>::make(target, x);
  if constexpr (Integral<T> && (Widens<X, T> || is_shift(Operation))) {
    lazy::run(kiln::assign(target, kiln::cast<T>(result)));
  } else {
    lazy::run(kiln::assign(target, result));
  }
}

}  // namespace lazy

template <class View>
struct ViewAsExpression {
  static void write(const auto& target, const auto& source) { lazy::run(kiln::assign(target, source)); }
  static auto bind(const View& elements, Call& call) { return Expression(elements).bind(call); }
};

}  // namespace detail

/// Queues `target = target + x`, and so on, for an array, a slice, a view or a `DeviceScalar`. `x` is an
/// expression, an array or a host value. Small integers wrap, and any other narrowing needs a `cast`.
///@{
void operator+=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::add>(target, x);
}

void operator-=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::subtract>(target, x);
}

void operator*=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::multiply>(target, x);
}

void operator/=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::divide>(target, x);
}

void operator%=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::remainder>(target, x);
}

void operator&=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::bit_and>(target, x);
}

void operator|=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::bit_or>(target, x);
}

void operator^=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::bit_xor>(target, x);
}

void operator<<=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::shift_left>(target, x);
}

void operator>>=(detail::lazy::Destination auto&& target, const detail::lazy::Source auto& x) {
  detail::lazy::update<detail::Op::shift_right>(target, x);
}
///@}

}  // namespace kiln
