// map, which applies a function to each element of its operands.
#pragma once

#include <kiln/array/expression.hpp>

#include <concepts>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace kiln {
namespace detail::lazy {

template <class X>
struct ElementTypeOf {
  using type = Plain<X>;
};

template <Elementwise X>
struct ElementTypeOf<X> {
  using type = typename X::value_type;
};

/// The type of an operand's elements. A host value is its own element.
template <class X>
using ElementOf = typename ElementTypeOf<std::remove_cvref_t<X>>::type;

/// The term of an operand, where a host value is converted to `T`.
template <class T, Source X>
Term operand_term(const X& x) {
  if constexpr (Elementwise<X>) {
    return term_of(x);
  } else {
    require_in_range<T>(static_cast<Plain<X>>(x), [] { return ArgumentName{"assign", "scalar"}; });
    const T value = [&]() -> T {
      if constexpr (std::same_as<X, T>) {
        return x;
      } else {
        return kiln::cast<T>(x);
      }
    }();
    return Term::value(element_type<T>, &value);
  }
}

template <class F, class... T>
concept CallableOn =
    std::invocable<const F&, const Val<T>&...> || std::invocable<const F&, Builder&, const Val<T>&...>;

/// Set for Kiln's own functions, whose type decides what they record on elements of the types `T...`.
template <class F, class... T>
inline constexpr bool is_pure = false;

/// Marks a lambda without captures as one of those.
template <class F>
struct Pure : F {};

template <class F, class... T>
inline constexpr bool is_pure<Pure<F>, T...> = true;

template <class F>
constexpr Pure<F> pure(F /*function*/) {
  return {};
}

/// `may_guard` is set for `select`, `&&` and `||`, and `may_fault` for a function that checks its operand.
template <class F>
inline constexpr bool may_guard = false;
template <class F>
inline constexpr bool may_fault = false;

/// Set for a function that is one built-in of floating numbers.
template <class F>
inline constexpr bool is_real_builtin = false;

template <class T, int... Lane>
Val<Vec<T, sizeof...(Lane)>> vector_in(Builder& k, const Id* lanes,
                                       std::integer_sequence<int, Lane...> /*all*/) {
  return {value_in<T>(k, lanes[Lane])...};
}

/// `Operation::record_as_vector` for a built-in `F` on `T`, whose operands are numbered by `I...`.
template <class F, class T, int Lanes, std::size_t... I>
void record_vector(Builder& k, const Id* operands, std::span<Id> results) {
  if constexpr (Lanes > 2) {
    if (results.size() < Lanes) return record_vector<F, T, Lanes / 2, I...>(k, operands, results);
  }
  const auto whole = F()(vector_in<T>(k, operands + I * Lanes, std::make_integer_sequence<int, Lanes>())...);
  for (int lane = 0; lane < Lanes; ++lane)
    results[static_cast<std::size_t>(lane)] = register_of<T>(k, whole[lane]);
}

/// `F` as an operation on elements of the types `T...`.
template <class F, class... T>
class MapOperation {
  static auto call(const F& function, Builder& k, const Val<T>&... elements) {
    if constexpr (std::invocable<const F&, const Val<T>&...>) {
      return function(elements...);
    } else {
      return function(k, elements...);
    }
  }

  using Returned =
      decltype(call(std::declval<const F&>(), std::declval<Builder&>(), std::declval<Val<T>>()...));
  static_assert(!std::is_void_v<Returned>, "kiln: the function of a map returns the new element");
  static constexpr bool is_stored = !std::is_empty_v<F> || !std::default_initializable<F>;

 public:
  using Result = Plain<Returned>;

  template <class... X>
  static Expression<Result> over(const F& function, const X&... operands) {
    Term terms[] = {operand_term<T>(operands)...};
    if constexpr (is_stored) {
      const auto copy = std::make_shared<const F>(function);
      return Expression<Result>(Term::apply(operation, terms, {*copy, RecordElement()}, copy));
    } else {
      static const F stateless{};
      return Expression<Result>(Term::apply(operation, terms, {stateless, RecordElement()}));
    }
  }

 private:
  struct RecordElement {
    Id operator()(const F& function, Builder& k, const Id* operands) const {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        return register_of<Result>(k, call(function, k, value_in<T>(k, operands[I])...));
      }(std::index_sequence_for<T...>());
    }
  };

  template <std::size_t... I>
  static constexpr decltype(Operation::record_as_vector) vector_form(std::index_sequence<I...> /*operands*/) {
    if constexpr (is_real_builtin<F> && std::floating_point<Result> && (std::same_as<T, Result> && ...)) {
      return &record_vector<F, Result, 16, I...>;
    } else {
      return nullptr;
    }
  }

  static constexpr Operation operation{&element_type<Result>, is_pure<F, T...>,
                                       may_guard<F> || !is_pure<F, T...>, may_fault<F>,
                                       vector_form(std::index_sequence_for<T...>())};
};

template <class T>
struct ConvertTo {
  template <class U>
  Val<T> operator()(const Val<U>& x) const {
    return as<T>(x);
  }
};

template <class T, class U>
inline constexpr bool is_pure<ConvertTo<T>, U> = true;

/// Whether an operand's elements become a `T` without a `cast`.
template <class X, class T, class Element = std::conditional_t<Elementwise<X>, Val<ElementOf<X>>, X>>
concept Widens = std::same_as<ElementOf<X>, T> || Converts<Element, T> ||
                 (Complex<T> && RealOrComplex<Element> && Converts<ComponentOf<Element>, ComponentOf<T>>);

/// The term of an operand, with elements of type `T`.
template <class T, Source X>
Term converted(const X& x) {
  static_assert(Widens<X, T>, "kiln: this conversion of elements narrows; say so with cast<T>(expression)");
  if constexpr (std::same_as<ElementOf<X>, T> || (!Elementwise<X> && !Vector<T>)) {
    return operand_term<T>(x);
  } else {
    using From = std::conditional_t<Elementwise<X> || Vector<X>, ElementOf<X>, Lane<T>>;
    return MapOperation<ConvertTo<T>, From>::over({}, x).term();
  }
}

}  // namespace detail::lazy

/// The expression whose elements are `function(a, b, ...)`, or `function(k, a, b, ...)` with a `Builder` for
/// control flow. Host values among the operands are passed at launch; what `function` captures is baked in.
template <class Function, class... X>
  requires detail::ElementwiseOperands<X...>
auto map(Function function, const X&... operands) {
  using namespace detail::lazy;
  static_assert(CallableOn<Function, ElementOf<X>...>,
                "kiln: the function of a map takes a traced value for each operand, after an optional "
                "Builder&, and is not mutable");
  if constexpr (CallableOn<Function, ElementOf<X>...>) {
    return MapOperation<Function, ElementOf<X>...>::over(function, operands...);
  }
}

}  // namespace kiln
