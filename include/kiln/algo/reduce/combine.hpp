// Combine, the type-erased operator of reductions and scans.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/algo/reduce/accumulator.hpp>
#include <kiln/algo/std_operators.hpp>
#include <kiln/group/operators.hpp>

#include <limits>

namespace kiln::detail::algo {

template <class Op>
concept Extremum = std::same_as<Op, Minimum> || std::same_as<Op, Maximum>;

/// `Op`, except that of a number and a NaN it gives the number.
template <Extremum Op>
struct SkippingNan : Op {};

/// Whether `Op` is one of the library's operators that only choose an operand.
template <class Op>
inline constexpr bool is_choice = Extremum<Op>;
template <class Op>
inline constexpr bool is_choice<SkippingNan<Op>> = true;

template <class Op>
inline constexpr bool is_not_associative = false;
template <class T>
inline constexpr bool is_not_associative<std::minus<T>> = true;
template <class T>
inline constexpr bool is_not_associative<std::divides<T>> = true;

/// An operator whose type is erased, so that a kernel's code is compiled once for each element type.
template <class T>
class Combine {
 public:
  /// Borrows `op`.
  template <OperatorOn<T> Op>
    requires(!std::same_as<Op, Combine>)
  explicit Combine(const Op& op)
      : apply_(op,
               [](const Op& given, Builder& k, const Val<T>& a, const Val<T>& b) {
                 if constexpr (Extremum<Op> && Floating<T>) {  // A NaN must show in the result.
                   return k.var(select((std::same_as<Op, Minimum> ? a < b : a > b) || a != a, a, b));
                 } else {
                   return k.var(collective::combine(k, given, a, b));
                 }
               }),
        type_(&type_tag<Op>),
        is_choice_(is_choice<Op>),
        is_known_(std::same_as<Op, Plus> || std::same_as<Op, Summing> || is_choice<Op>) {
    static_assert(
        !is_not_associative<Op>,
        "kiln: elements are grouped in any way, so the operator must be associative; subtract their sum, or "
        "divide by their product");
  }

  Val<T> operator()(Builder& k, const Val<T>& a, const Val<T>& b) const { return apply_(k, a, b); }

  [[nodiscard]] bool commutes() const { return is_known_; }

  /// Whether results may be rounded, so that a long chain of them would lose accuracy. Elements that are too
  /// large for a `Pairwise` count as exact.
  [[nodiscard]] bool rounds() const {
    return !is_choice_ && !Integral<T> && !Enumeration<T> && sizeof(T) <= 128;
  }

  void add_to_key(Call& call) const {
    call.key(reinterpret_cast<std::uintptr_t>(type_));
    if (!is_known_) call.key_function<Val<T>, Val<T>>(*this);
  }

 private:
  FunctionRef<Val<T>(Builder&, const Val<T>&, const Val<T>&)> apply_;
  const void* type_;
  bool is_choice_;
  bool is_known_;  ///< Whether it is the library's, so that it commutes and its type decides what it records.
};

/// The neutral element of `Plus`, `Minimum` or `Maximum`.
template <class T, collective::KnownOperator Op>
constexpr T identity_of() {
  if constexpr (std::same_as<Op, Plus>) {
    return T{};
  } else {
    static_assert(Number<T>,
                  "kiln: min and max compare plain numbers; for other types, give reduce an operator");
    constexpr bool is_min = std::same_as<Op, Minimum>;
    if constexpr (Floating<T>) {
      constexpr float infinity = std::numeric_limits<float>::infinity();
      return static_cast<T>(is_min ? infinity : -infinity);
    } else {
      return is_min ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
    }
  }
}

/// A bound on the words that `move_words` makes of a `T`. Each field of a struct takes words of its own.
template <class T>
inline constexpr std::size_t word_bound = Number<T> || Complex<T> ? (sizeof(T) + 3) / 4 : sizeof(T);
template <Reflected T>
inline constexpr std::size_t word_bound<T> = []<std::size_t... I>(std::index_sequence<I...>) {
  return (word_bound<typename Member<T, I>::Type> + ...);
}(MemberIndices<T>());

}  // namespace kiln::detail::algo
