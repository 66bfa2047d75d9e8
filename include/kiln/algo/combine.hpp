#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/group/operators.hpp>

#include <limits>

namespace kiln::detail::algo {

template <class Op>
inline constexpr bool is_commutative = collective::KnownOperator<Op>;

/// An operator whose type is erased, so that a kernel's code is compiled once for each element type.
template <class T>
class Combine {
 public:
  /// Borrows `op`.
  template <OperatorOn<T> Op>
    requires(!std::same_as<Op, Combine>)
  explicit Combine(const Op& op)
      : op_(&op),
        type_(&type_tag<Op>),
        apply_([](const void* erased, Builder& k, const Val<T>& a, const Val<T>& b) {
          return k.var(collective::combine(k, *static_cast<const Op*>(erased), a, b));
        }),
        is_known_(collective::KnownOperator<Op>),
        commutes_(is_commutative<Op>) {}

  Val<T> operator()(Builder& k, const Val<T>& a, const Val<T>& b) const { return apply_(op_, k, a, b); }

  [[nodiscard]] bool commutes() const { return commutes_; }

  void add_to_key(Call& call) const {
    call.key(reinterpret_cast<std::uintptr_t>(type_));
    if (!is_known_) call.key_function<Val<T>, Val<T>>(*this);
  }

 private:
  const void* op_;
  const void* type_;
  Val<T> (*apply_)(const void*, Builder&, const Val<T>&, const Val<T>&);
  bool is_known_;
  bool commutes_;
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

/// A bound on the words that `move_words` makes of a `T`.
template <class T>
inline constexpr std::size_t word_bound = Number<T> ? (sizeof(T) + 3) / 4 : sizeof(T);

}  // namespace kiln::detail::algo
