// map, which applies a function to each element of its operands.
#pragma once

#include <kiln/array/expression.hpp>
#include <kiln/lang/struct.hpp>

#include <boost/hana/define_struct.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

namespace kiln {

/// What `whole` returns.
template <class T, bool ChecksSubscripts = true>
struct Whole {
  Expression<T> elements;  ///< For Kiln's own layers.
};

struct Unchecked {};  ///< The type of `unchecked`.
/// For `whole`: only checked mode tests the subscripts, as in a kernel.
inline constexpr Unchecked unchecked;

/// An operand of `map` that gives its function all of `x`, as a `Span<const T>` in row-major order. Elements
/// that are not stored so are deferred. A subscript that is out of bounds reads zero, and makes the queue's
/// next wait throw a `KernelError`.
template <detail::Elementwise X>
[[nodiscard]] Whole<typename X::value_type> whole(const X& x) {
  return {x};
}

/// The same for subscripts that are known to be in bounds.
template <detail::Elementwise X>
[[nodiscard]] Whole<typename X::value_type, false> whole(const X& x, Unchecked /*tag*/) {
  return {x};
}

/// An expression of `size` elements that an algorithm computes. Before each kernel that reads them, Kiln
/// calls `compute(out)`, which queues work that writes all of `out`, a `Slice<T>` of scratch memory. Or it
/// returns a `Prologue` that does.
template <Storable T, std::invocable<const Slice<T>&> Compute>
Expression<T> deferred(const Queue& queue, detail::Count size, Compute compute) {
  using detail::Region, detail::lazy::Term, detail::lazy::element_type;
  using Result = std::invoke_result_t<Compute, const Slice<T>&>;
  if constexpr (std::same_as<Result, Prologue>) {
    return Expression<T>(
        Term::deferred(element_type<T>, queue, size, {}, [compute = std::move(compute)](const Region& out) {
          return std::make_shared<Result>(compute(Slice<T>(out)));
        }));
  } else {
    return Expression<T>(
        Term::deferred(element_type<T>, queue, size,
                       [compute = std::move(compute)](const Region& out) { compute(Slice<T>(out)); }, {}));
  }
}

/// A function of `map` that is too long to record for every statement, or to unroll over several elements.
/// `function.key(call)` gives `Call::key` all the numbers that it bakes in, as for `Call::launch_by_key`.
template <class F>
concept LongFunction = requires(const F& function, Call& call) { function.key(call); };

namespace detail::lazy {

template <class X>
inline constexpr bool is_whole = false;
template <class T, bool Checks>
inline constexpr bool is_whole<Whole<T, Checks>> = true;

template <class X>
struct ElementTypeOf {
  using type = Plain<X>;
};

template <Elementwise X>
struct ElementTypeOf<X> {
  using type = typename X::value_type;
};

template <class T, bool Checks>
struct ElementTypeOf<Whole<T, Checks>> {
  using type = Whole<T, Checks>;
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

/// How an operand with elements of type `T` reaches a function: through `terms` terms, as an `Argument`.
template <class T>
struct Passing {
  using Argument = Val<T>;
  static constexpr std::size_t terms = 1;

  static Argument argument(Builder& k, const Id* values) { return value_in<T>(k, *values); }
};

/// A whole array goes as its address and its size.
template <class T, bool Checks>
struct Passing<Whole<T, Checks>> {
  using Argument = Span<const T>;
  static constexpr std::size_t terms = 2;

  static Id load_address(const algo::At& at, std::size_t slot, const Val<std::int64_t>* /*index*/) {
    return Access::of(at.frame().read(ArraySlot<T>{{slot}}).data())->read(Access::recorder(at.builder()));
  }
  static constexpr ElementType address{.type = pointer_type<const T, Space::global>,
                                       .choose = nullptr,
                                       .add_array = &Accessors<T>::add_array,
                                       .load = &load_address};

  static Argument argument(Builder& k, const Id* values) {
    Recorder& recorder = Access::recorder(k);
    return {{recorder, recorder.add({Op::copy, address.type}, {values[0]}),
             [&] { return whole_bounds(recorder, values[1], "an array from whole()"); }, Checks},
            value_in<std::size_t>(k, values[1])};
  }
};

/// The terms of a `map`'s operand.
template <class T, class X>
auto operand_terms(const X& x) {
  if constexpr (is_whole<X>) {
    return std::tuple(x.elements.term().address(Passing<X>::address),
                      operand_term<std::size_t>(x.elements.size()));
  } else {
    return std::tuple(operand_term<T>(x));
  }
}

template <class F, class... T>
concept CallableOn = std::invocable<const F&, const typename Passing<T>::Argument&...> ||
                     std::invocable<const F&, Builder&, const typename Passing<T>::Argument&...>;

/// Several results of a function, as one struct.
template <class First, class Rest>
struct ResultList {
  BOOST_HANA_DEFINE_STRUCT(ResultList, (First, first), (Rest, rest));
};

template <class X>
concept SeveralResults = !Traced<X> && requires { std::tuple_size<X>::value; } && !Storable<X>;

template <std::size_t I = 0, class Results>
auto as_one_result(const Results& results) {
  using First = Plain<std::remove_cvref_t<std::tuple_element_t<I, Results>>>;
  if constexpr (I + 1 == std::tuple_size_v<Results>) {
    return Val<First>(std::get<I>(results));
  } else {
    auto rest = lazy::as_one_result<I + 1>(results);
    return Val<ResultList<First, Plain<decltype(rest)>>>(std::get<I>(results), rest);
  }
}

template <class Returned>
struct ResultOf : std::type_identity<Plain<Returned>> {};
template <SeveralResults Returned>
struct ResultOf<Returned>
    : std::type_identity<Plain<decltype(lazy::as_one_result(std::declval<Returned>()))>> {};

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
  static auto call(const F& function, Builder& k, const typename Passing<T>::Argument&... elements) {
    if constexpr (std::invocable<const F&, const typename Passing<T>::Argument&...>) {
      return function(elements...);
    } else {
      return function(k, elements...);
    }
  }

  static constexpr bool is_stored = !std::is_empty_v<F> || !std::default_initializable<F> || LongFunction<F>;

 public:
  using Returned = decltype(call(std::declval<const F&>(), std::declval<Builder&>(),
                                 std::declval<typename Passing<T>::Argument>()...));
  static_assert(!std::is_void_v<Returned>, "kiln: the function of a map returns the new element");
  using Result = typename ResultOf<Returned>::type;

  template <class... X>
  static Expression<Result> over(const F& function, const X&... operands) {
    if constexpr ((is_whole<X> || ...)) {
      auto terms = std::apply([](auto... each) { return std::array{std::move(each)...}; },
                              std::tuple_cat(operand_terms<T>(operands)...));
      return apply(function, terms);
    } else {
      Term terms[] = {operand_term<T>(operands)...};
      return apply(function, terms);
    }
  }

 private:
  static Expression<Result> apply(const F& function, std::span<Term> terms) {
    if constexpr (is_stored) {
      const auto copy = std::make_shared<const F>(function);
      return Expression<Result>(Term::apply(operation, terms, {*copy, RecordElement()}, copy));
    } else {
      static const F stateless{};
      return Expression<Result>(Term::apply(operation, terms, {stateless, RecordElement()}));
    }
  }

  struct RecordElement {
    Id operator()(const F& function, Builder& k, const Id* operands) const {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        if constexpr (SeveralResults<Returned>) {
          return register_of<Result>(
              k,
              lazy::as_one_result(call(function, k, Passing<T>::argument(k, operands + first_term(I))...)));
        } else {
          return register_of<Result>(k,
                                     call(function, k, Passing<T>::argument(k, operands + first_term(I))...));
        }
      }(std::index_sequence_for<T...>());
    }
  };

  static constexpr std::size_t first_term(std::size_t operand) {
    std::size_t first = 0, place = 0;
    ((first += place++ < operand ? Passing<T>::terms : 0), ...);
    return first;
  }

  template <std::size_t... I>
  static constexpr decltype(Operation::record_as_vector) vector_form(std::index_sequence<I...> /*operands*/) {
    if constexpr (is_real_builtin<F> && std::floating_point<Result> && (std::same_as<T, Result> && ...)) {
      return &record_vector<F, Result, 16, I...>;
    } else {
      return nullptr;
    }
  }

  static constexpr decltype(Operation::add_to_key) own_key() {
    if constexpr (LongFunction<F>) {
      return [](const void* function, Call& call) { static_cast<const F*>(function)->key(call); };
    } else {
      return nullptr;
    }
  }

  static constexpr Operation operation{&element_type<Result>,
                                       is_pure<F, T...>,
                                       may_guard<F> || !is_pure<F, T...>,
                                       may_fault<F> || (!LongFunction<F> && (is_whole<T> || ...)),
                                       vector_form(std::index_sequence_for<T...>()),
                                       own_key()};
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

/// An expression for each of `Count` results.
template <std::size_t Count, class List>
auto each_result(const Expression<List>& list) {
  if constexpr (Count == 1) {
    return std::tuple(list);
  } else {
    const auto field = [&](auto member) {
      const auto get = pure([](const Val<List>& all) { return all[decltype(member)::value]; });
      return MapOperation<std::remove_const_t<decltype(get)>, List>::over(get, list);
    };
    return std::tuple_cat(
        std::tuple(field(std::integral_constant<decltype(&List::first), &List::first>())),
        lazy::each_result<Count - 1>(field(std::integral_constant<decltype(&List::rest), &List::rest>())));
  }
}

template <class... X>
concept MapOperands = (Elementwise<X> || ...) && ((Source<X> || is_whole<X>) && ...);

}  // namespace detail::lazy

/// The expression whose elements are `function(a, b, ...)`, or `function(k, a, b, ...)` with a `Builder` for
/// control flow. Host values among the operands are passed at launch; what `function` captures is baked in.
/// If it returns a `std::tuple` or a `std::pair`, `map` returns a tuple with an expression for each part.
template <class Function, class... X>
  requires detail::lazy::MapOperands<X...>
auto map(Function function, const X&... operands) {
  using namespace detail::lazy;
  static_assert(CallableOn<Function, ElementOf<X>...>,
                "kiln: the function of a map takes a traced value for each operand, after an optional "
                "Builder&, and is not mutable");
  if constexpr (CallableOn<Function, ElementOf<X>...>) {
    using Operation = MapOperation<Function, ElementOf<X>...>;
    if constexpr (SeveralResults<typename Operation::Returned>) {
      return each_result<std::tuple_size_v<typename Operation::Returned>>(
          Operation::over(function, operands...));
    } else {
      return Operation::over(function, operands...);
    }
  }
}

}  // namespace kiln
