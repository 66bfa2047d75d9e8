// `Val` of a number, a vector or a mask.
#pragma once

#include <string_view>
#include <utility>

#include <kiln/lang/audit/side_effects.hpp>
#include <kiln/lang/memory/place.hpp>
#include <kiln/lang/val_base.hpp>

// The assignment to a const `Val`. Each kind of `Val` needs its own, since assignment is not inherited.
#define KILN_DETAIL_READ_ONLY()                           \
  template <class X = void>                               \
  constexpr void operator=(const Val& /*other*/) const& { \
    detail::refuse_write<X>();                            \
  }

namespace kiln {
namespace detail {

/// Marks the constructors that convert as `static_cast` does.
struct Cast {};

/// `x` as a `Val<T>`, with no copy if it is one.
template <class T, class X>
constexpr decltype(auto) as(const X& x) {
  if constexpr (std::same_as<X, Val<T>>) {
    return x;
  } else {
    return Val<T>(Cast{}, x);
  }
}

/// The message for an assignment to a const `Val`, which is what read-only memory gives.
template <class X>
constexpr void refuse_write() {
  static_assert(never<X>,
                "kiln: this is read-only; drop the const from the parameter or the variable to write to "
                "it, or for a mask use select");
}

/// Records an operation whose result is a `T`.
template <class T, class... X>
constexpr Val<T> compute(Op op, const X&... operands) {
  return Val<T>(Raw{}, Node{op, type_of<T>}, Values{Access::of(operands)...});
}

template <class To, class X>
constexpr To implicitly(const X& x) {
  return x;
}

/// An operand, and the line of the operator that it stands beside.
template <class V>
struct Located {
  V& value;
  Where where;

  template <class X>
    requires(std::same_as<std::remove_cvref_t<X>, std::remove_const_t<V>> && std::convertible_to<X, V&>)
  constexpr Located(X&& operand, Where here = Where::current())
      : value(operand), where(here) {}  // NOLINT(bugprone-forwarding-reference-overload)

  [[nodiscard]] constexpr V& here() const {
    if (Recorder* const recorder = Value::find_recorder({Access::of(value)})) recorder->locate(where);
    return value;
  }
};

template <class X>
concept IntegerOperand = Operand<X> && Integral<Plain<X>>;

template <Op Operation>
struct BinaryRule;

template <Op Operation, class T, class B>
constexpr Val<T>& update(Val<T>& target, const B& b);

/// The left side of a compound assignment, `++` or `--`: a `Val` or a pointer.
template <class V>
class UpdateTarget {
 public:
  template <class X>
    requires std::same_as<std::remove_const_t<X>, V>
  constexpr UpdateTarget(X& target, Where where = Where::current())
      : target_(const_cast<V&>(target)), effect_(where) {  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    if constexpr (std::is_const_v<X>) refuse_write<X>();
  }

  template <Op Operation, class B>
  constexpr V& by(const B& b) {
    if constexpr (Operation == Op::divide || Operation == Op::remainder)
      static_cast<void>(Located<V>(target_, effect_.where()).here());
    change<Operation>(b);
    effect_.gives(*Access::of(target_));
    return target_;
  }

  /// Adds or subtracts 1, and returns the value from before.
  template <Op Operation>
  constexpr V after() {
    const V old = target_;
    change<Operation>(1);
    V result = old;  // So that the result is recorded after the effect.
    effect_.gives(*Access::of(result));
    return result;
  }

 private:
  template <Op Operation, class B>
  constexpr void change(const B& b) {
    if constexpr (Traced<V>) {
      update<Operation>(target_, b);
    } else if constexpr (Operation == Op::add) {
      target_ = target_ + b;
    } else {
      target_ = target_ - b;
    }
  }

  V& target_;
  SideEffect effect_;
};

namespace bases {

template <class T>
struct Updatable {
 private:
  using Left = UpdateTarget<Val<T>>;

  // clang-format off
  template <Operand B> friend constexpr Val<T>& operator+=(Left&& a, const B& b) { return a.template by<Op::add>(b); }
  template <Operand B> friend constexpr Val<T>& operator-=(Left&& a, const B& b) { return a.template by<Op::subtract>(b); }
  template <Operand B> friend constexpr Val<T>& operator*=(Left&& a, const B& b) { return a.template by<Op::multiply>(b); }
  template <Operand B> friend constexpr Val<T>& operator/=(Left&& a, const B& b) { return a.template by<Op::divide>(b); }
  template <Operand B> friend constexpr Val<T>& operator%=(Left&& a, const B& b) { return a.template by<Op::remainder>(b); }
  template <Operand B> friend constexpr Val<T>& operator&=(Left&& a, const B& b) { return a.template by<Op::bit_and>(b); }
  template <Operand B> friend constexpr Val<T>& operator|=(Left&& a, const B& b) { return a.template by<Op::bit_or>(b); }
  template <Operand B> friend constexpr Val<T>& operator^=(Left&& a, const B& b) { return a.template by<Op::bit_xor>(b); }
  template <Operand B> friend constexpr Val<T>& operator<<=(Left&& a, const B& b) { return a.template by<Op::shift_left>(b); }
  template <Operand B> friend constexpr Val<T>& operator>>=(Left&& a, const B& b) { return a.template by<Op::shift_right>(b); }
  friend constexpr Val<T>& operator++(Left&& a) { return a.template by<Op::add>(1); }
  friend constexpr Val<T>& operator--(Left&& a) { return a.template by<Op::subtract>(1); }
  friend constexpr Val<T> operator++(Left&& a, int) { return a.template after<Op::add>(); }
  friend constexpr Val<T> operator--(Left&& a, int) { return a.template after<Op::subtract>(); }
  // clang-format on
};

template <class T>
struct Divisible {};

/// Integer division can fault, so its operators note their line. That needs one side's type to be fixed.
template <Integral T>
struct Divisible<T> {
  template <IntegerOperand B>
  friend constexpr auto operator/(Located<const Val<T>> a, const B& b) {
    return divide<Op::divide>(a.here(), b);
  }
  template <IntegerOperand B>
  friend constexpr auto operator%(Located<const Val<T>> a, const B& b) {
    return divide<Op::remainder>(a.here(), b);
  }
  template <IntegerOperand A>
    requires Host<A>
  friend constexpr auto operator/(const A& a, Located<const Val<T>> b) {
    return divide<Op::divide>(a, b.here());
  }
  template <IntegerOperand A>
    requires Host<A>
  friend constexpr auto operator%(const A& a, Located<const Val<T>> b) {
    return divide<Op::remainder>(a, b.here());
  }

 private:
  template <Op Operation>
  static constexpr auto divide(const auto& a, const auto& b) {
    return BinaryRule<Operation>::record(a, b);
  }
};

}  // namespace bases

template <int... Lanes>
constexpr std::uint64_t pack_lanes() {
  std::uint64_t bits = 0;
  int shift = -4;
  ((bits |= static_cast<std::uint64_t>(Lanes) << (shift += 4)), ...);
  return bits;
}

}  // namespace detail

/// A `T` on the device. As with a `T`, a copy is a snapshot, and assignment works in branches and loops.
template <class T>
class Val {
  static_assert(detail::never<T>,
                "kiln: a kernel cannot hold this type; if it is a struct, reflect it first with "
                "KILN_STRUCT(Type, field, ...)");
};

/// A number, a vector or a mask.
template <detail::Numeric T>
class Val<T> : public detail::bases::ValBase<T>,
               public detail::bases::Updatable<T>,
               public detail::bases::Divisible<T> {
  using Base = detail::bases::ValBase<T>;
  using Base::value_;
  using Lane = detail::Lane<T>;
  static constexpr int lanes = detail::lanes_of<T>;

 public:
  using Base::Base;
  constexpr Val() = default;
  constexpr Val(const Val&) = default;
  constexpr Val(Val&&) = default;
  constexpr ~Val() = default;
  constexpr Val& operator=(const Val&) & = default;

  /// From a host number, or from a value that converts without narrowing. A scalar fills every lane.
  template <detail::Converts<T> X>
    requires(!std::same_as<X, Val>)
  constexpr Val(const X& x) : Base([&] { return convert(detail::require_fit<Lane>(x)); }) {}

  /// `Val<T>(x)` narrows, as `T(x)` does.
  template <detail::Casts<T> X>
    requires(!detail::Converts<X, T>)
  constexpr explicit Val(const X& x) : Base([&] { return convert(x); }) {}

  /// Does not compile: an implicit conversion may not narrow.
  template <detail::Casts<T> X, class... None>
    requires(!detail::Converts<X, T>)
  constexpr Val(const X& /*x*/, None... /*none*/)
    requires(sizeof...(None) == 0)
  {
    static_assert(detail::never<X>, "kiln: this conversion narrows; say so with cast<T>(x)");
  }

  /// A vector from its lanes, or from shorter vectors and lanes.
  template <detail::Operand... X>
    requires(sizeof...(X) > 1 && (detail::lanes_of<detail::Plain<X>> + ...) == lanes)
  constexpr Val(const X&... parts)
      : Base([&] {
          return join(
              detail::implicitly<Val<detail::WithLanes<Lane, detail::lanes_of<detail::Plain<X>>>>>(parts)...);
        }) {}

  /// For Kiln's own layers.
  template <class X>
  constexpr Val(detail::Cast /*tag*/, const X& x) : Base([&] { return convert(x); }) {}

  KILN_DETAIL_READ_ONLY()  ///< Does not compile: a const value is read-only.

  /// A lane, by a host or a traced index.
  constexpr Val<Lane>& operator[](const detail::Index& index)
    requires(detail::Vector<T> && !detail::Boolean<T>)
  {
    return index.component<Lane>(detail::Op::lane_at, value_, lanes);
  }
  constexpr const Val<Lane>& operator[](const detail::Index& index) const
    requires(detail::Vector<T> && !detail::Boolean<T>)
  {
    return index.component<Lane>(detail::Op::lane_at, value_, lanes);
  }

  /// A mask's lanes can only be read.
  constexpr Val<bool> operator[](const detail::Index& index) const
    requires(detail::Vector<T> && detail::Boolean<T>)
  {
    return {detail::Cast{},
            detail::compute<detail::WithLanes<int, lanes>>(detail::Op::bit_cast, *this)[index]};
  }

  /// The given lanes, in that order: `v.swizzle<2, 1, 0>()`. It can be assigned to if no lane repeats.
  template <int... Lanes>
  constexpr auto& swizzle() {
    if constexpr (((1U << Lanes) | ...) == ((1U << Lanes) + ...)) {
      return lanes_at<Lanes...>();
    } else {
      return std::as_const(lanes_at<Lanes...>());
    }
  }
  template <int... Lanes>
  constexpr const auto& swizzle() const {
    return lanes_at<Lanes...>();
  }

  /// Lane 0, 1, 2 or 3 of a vector.
  ///@{
  constexpr auto& x() { return lanes_at<0>(); }
  constexpr auto& y() { return lanes_at<1>(); }
  constexpr auto& z() { return lanes_at<2>(); }
  constexpr auto& w() { return lanes_at<3>(); }
  constexpr const auto& x() const { return lanes_at<0>(); }
  constexpr const auto& y() const { return lanes_at<1>(); }
  constexpr const auto& z() const { return lanes_at<2>(); }
  constexpr const auto& w() const { return lanes_at<3>(); }
  ///@}

 private:
  friend detail::Access;
  template <class>
  friend class Val;

  template <class... Parts>
  static constexpr detail::Value join(const Parts&... parts) {
    using detail::Op;
    if constexpr (detail::Boolean<T>) {
      const Val<int> all_ones = -1;
      const auto widen = [&]<class Part>(const Val<Part>& part) {
        if constexpr (detail::Vector<Part>) {
          return detail::compute<Vec<int, detail::lanes_of<Part>>>(Op::bit_cast, part);
        } else {
          return detail::compute<int>(Op::select, part, all_ones, Val<int>());
        }
      };
      const auto bits = detail::compute<Vec<int, lanes>>(Op::construct, widen(parts)...);
      return {{Op::bit_cast, detail::type_of<T>}, {&bits.value_}};
    } else {
      return {{Op::construct, detail::type_of<T>}, {&parts.value_...}};
    }
  }

  template <class X>
  static constexpr detail::Value convert(const X& x) {
    using detail::Op;
    using From = detail::Plain<X>;
    if constexpr (detail::Vector<T> && !detail::Vector<From>) {
      return join(detail::as<Lane>(x));
    } else if constexpr (detail::Vector<X>) {
      return [&]<int... I>(std::integer_sequence<int, I...>) {
        return join(detail::as<Lane>(x[I])...);
      }(std::make_integer_sequence<int, lanes>());
    } else if constexpr (detail::Host<X>) {
      return {detail::type_of<T>, detail::bits_of(detail::host_cast<T>(x))};
    } else if constexpr (detail::Boolean<T> && !detail::Boolean<From>) {
      const X zero;
      return {{Op::not_equal, detail::type_of<T>}, {&x.value_, &zero.value_}};
    } else if constexpr (detail::Vector<T> && detail::Boolean<From> && !detail::Boolean<T>) {
      const Val one(detail::Cast{}, 1);  // NVIDIA's compiler gets the conversion of a negated mask wrong.
      const Val zero;
      return {{Op::select, detail::type_of<T>}, {&x.value_, &one.value_, &zero.value_}};
    } else {
      return {{Op::cast, detail::type_of<T>}, {&x.value_}};
    }
  }

  template <int... Lanes>
  constexpr auto& lanes_at() const {
    static_assert(detail::Vector<T> && !detail::Boolean<T> && ((Lanes >= 0 && Lanes < lanes) && ...),
                  "kiln: this value has no such lane; lanes count from 0, only vectors have them, and a mask "
                  "takes only m[i]");
    using Part = detail::WithLanes<Lane, sizeof...(Lanes)>;
    return detail::make_place<Part>({.op = detail::Op::lanes, .bits = detail::pack_lanes<Lanes...>()},
                                    {&value_});
  }
};

/// `x` under a name of its own in the emitted source.
template <class T>
constexpr Val<T> named(std::string_view name, const Val<T>& x) {
  const detail::Value& value = *detail::Access::of(x);
  detail::Recorder* const recorder = detail::Value::find_recorder({&value});
  return {detail::Raw{}, value, detail::Op::copy, recorder != nullptr ? recorder->keep_name(name) : nullptr};
}

}  // namespace kiln
