// Expression, whose elements are computed on demand, and DeviceScalar.
#pragma once

#include <kiln/array/term.hpp>
#include <kiln/lang/builtins/complex.hpp>
#include <kiln/lang/cast.hpp>
#include <kiln/lang/unroll.hpp>
#include <kiln/runtime/array_view.hpp>
#include <kiln/runtime/binders.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

template <class T>
class Expression;

/// One value in a device's memory. In an expression it is a scalar, which the host never has to wait for.
template <class T>
class DeviceScalar : public Array<T> {
 public:
  /// Allocates the value on the queue's device.
  explicit DeviceScalar(const Queue& queue, const T& value = {}) : Array<T>(queue, 1, value) {}
  using Array<T>::operator=;
  /// Sets the value. An array is copied and not moved in, so it must have one element.
  // NOLINTNEXTLINE(cppcoreguidelines-rvalue-reference-param-not-moved)
  DeviceScalar& operator=(Array<T>&& source) {
    this->write(source);
    return *this;
  }
  DeviceScalar& operator=(const T& value) {
    this->fill(value);
    return *this;
  }

  /// Waits for earlier work and returns the value.
  [[nodiscard]] T get() const { return (*this)[0]; }
};

namespace detail {

template <class T>
inline constexpr bool is_elementwise<Array<T>> = true;
template <class T>
inline constexpr bool is_elementwise<Slice<T>> = true;
template <class T, std::size_t Rank>
inline constexpr bool is_elementwise<ArrayView<T, Rank>> = true;
template <class T>
inline constexpr bool is_elementwise<DeviceScalar<T>> = true;
template <class T>
inline constexpr bool is_elementwise<Expression<T>> = true;

template <class T>
  requires(!Traced<T> && !Elementwise<T> && (Host<T> || Storable<T>))
inline constexpr bool is_scalar_operand<T> = true;

namespace lazy {

template <class X>
concept Source = Elementwise<X> || is_scalar_operand<X>;

template <class T>
Term term_of(const Elements<T>& elements) {
  return Term::elements(element_type<T>, region_of(elements));
}

template <class T>
Term term_of(const DeviceScalar<T>& scalar) {
  return Term::element(element_type<T>, region_of(scalar));
}

template <class T, std::size_t Rank>
Term term_of(const ArrayView<T, Rank>& elements) {
  return Term::elements(element_type<std::remove_const_t<T>>, layout_of(elements), Rank);
}

template <class T>
Term term_of(const Expression<T>& expression) {
  return expression.term();
}

template <class T>
struct Loader {
  TermLoader core;
  Val<T> operator()(const algo::At& at) const { return value_in<T>(at.builder(), core.load(at)); }
};

template <class T, Source X>
Term converted(const X& x);

}  // namespace lazy
}  // namespace detail

/// Elements of type `T` that are computed when a statement or an algorithm needs them. It keeps its arrays'
/// buffers alive, and reads them then. It is a value: `=` on an expression writes no elements.
template <class T>
class [[nodiscard]] Expression {
  using Count = detail::Count;
  using Term = detail::lazy::Term;

 public:
  using value_type = T;  ///< The type of an element.

  /// The elements of an array, a slice or a view.
  template <detail::Elementwise X>
    requires(std::same_as<typename X::value_type, T> && !std::derived_from<X, Expression>)
  Expression(const X& elements) : term_(detail::lazy::term_of(elements)) {}

  Expression(const Expression&) = default;
  Expression(Expression&&) noexcept = default;
  Expression& operator=(const Expression&) & = default;
  Expression& operator=(Expression&&) & noexcept = default;
  ~Expression() = default;

  /// The extent of each dimension. An expression of scalars alone has none.
  [[nodiscard]] std::span<const std::size_t> shape() const { return term_.shape(); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const { return term_.size(); }
  /// Whether its elements lie in memory, densely and by rows, so that `whole` need not compute them.
  [[nodiscard]] bool is_stored() const { return term_.is_stored(); }
  /// The queue of its first array, on which `to_array` and the algorithms run.
  [[nodiscard]] const Queue& queue() const { return term_.queue(); }

  /// Every `step`th of the indices [begin, end) of one dimension.
  template <std::size_t Dimension = 0>
  Expression slice(Count begin, Count end, Count step = 1) const {
    return Expression(term_.slice(Dimension, begin, end, step));
  }

  /// The same elements, with one dimension running backwards.
  template <std::size_t Dimension = 0>
  Expression reversed() const {
    return Expression(term_.reversed(Dimension));
  }

  /// The same elements, with the dimensions `D...` in that order.
  template <std::size_t... D>
    requires detail::Permutation<sizeof...(D), D...>
  Expression permuted() const {
    return Expression(term_.permuted(std::array{D...}));
  }

  /// The same elements, with the dimensions in reverse order.
  Expression transposed() const { return Expression(term_.transposed()); }

  /// Computes the elements into a new array, with the last index running fastest.
  [[nodiscard]] Array<T> to_array() const {
    Array<T> result(queue(), size(), uninitialized);
    detail::lazy::evaluate_into(detail::region_of(result), term_);
    return result;
  }

  /// Computes the elements, waits, and returns them.
  [[nodiscard]] std::vector<T> to_vector() const { return to_array().to_vector(); }

  /// Does not compile, since each element has a value of its own. Use `any`, `all` or `select`.
  template <class X = void>
  explicit operator bool() const {
    static_assert(detail::never<X>,
                  "kiln: an array expression has a value for each element; reduce it with any or all, or "
                  "choose between elements with select");
    return false;
  }

  /// For Kiln's own layers.
  ///@{
  explicit Expression(Term term) noexcept : term_(std::move(term)) {}
  [[nodiscard]] const Term& term() const noexcept { return term_; }
  [[nodiscard]] detail::lazy::Loader<T> bind(Call& call) const { return {{term_, call}}; }

  template <class U>
  void assign_to(const Slice<U>& target) const {
    const auto statement =
        detail::lazy::Statement::assignment(detail::lazy::term_of(target), detail::lazy::converted<U>(*this));
    detail::lazy::run_assignments({&statement, 1});
  }
  ///@}

 private:
  Term term_;
};

/// Deduces the element type of an array, a slice or a view.
template <detail::Elementwise X>
Expression(const X&) -> Expression<typename X::value_type>;

}  // namespace kiln

// Boost.Hana's operators would match `array + hana_constant`. They skip a type that has no tag.
template <kiln::detail::Elementwise X>
struct boost::hana::tag_of<X> {};

// The primary template would need that tag.
template <kiln::detail::Elementwise X>
struct boost::hana::Struct<X> : std::false_type {};
