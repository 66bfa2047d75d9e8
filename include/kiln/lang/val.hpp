#pragma once

#include <cstdint>
#include <source_location>
#include <string_view>
#include <utility>

#include <kiln/lang/promotion.hpp>
#include <kiln/lang/types.hpp>
#include <kiln/lang/value.hpp>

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

/// Records an operation whose result is a `T`.
template <class T, class... X>
constexpr Val<T> compute(Op op, const X&... operands) {
  return Val<T>(Raw{}, Node{op, type_of<T>}, Values{Access::of(operands)...});
}

/// A reference to a place that the recorder owns. Reading it loads, and assigning to it stores.
template <class T>
constexpr Val<T>& make_place(Node node, Values operands) {
  struct Place : Owned {
    Val<T> value;
  };
  Recorder& recorder = Value::need_recorder(operands);
  node.type = type_of<T>;
  node.place = true;
  const Id id = Value::record(recorder, node, operands);
  auto* const place =
      new Place{{nullptr, [](Owned* self) { delete static_cast<Place*>(self); }}, {Raw{}, recorder, id}};
  recorder.own(place);
  return place->value;
}

/// A subscript of any integer type, and the line that it stands on.
class Index {
 public:
  // NOLINTBEGIN(google-explicit-constructor): an operator cannot take its caller's line as a default argument
  template <Host X>
    requires std::integral<Plain<X>>
  constexpr Index(const X& index, std::source_location where = std::source_location::current())
      : constant_(type_of<Promoted<Plain<X>>>, bits_of(static_cast<Plain<X>>(index))),
        value_(&constant_),
        where_(where) {}

  template <std::integral T>
  constexpr Index(const Val<T>& index, std::source_location where = std::source_location::current())
      : value_(Access::of(index)), where_(where) {}

  template <Operand X>
    requires(!std::integral<Plain<X>>)
  constexpr Index(const X& /*index*/) {
    static_assert(never<X>, "kiln: an index must be one integer; convert it with cast<int>(x)");
  }
  // NOLINTEND(google-explicit-constructor)

  /// The place that `op` makes of `base` and this index.
  template <class T>
  [[nodiscard]] constexpr Val<T>& into(Op op, const Value* base) const {
    Value::need_recorder({base}).locate(where_);
    return make_place<T>({op}, {base, value_});
  }

 private:
  Value constant_;
  const Value* value_ = nullptr;
  std::source_location where_;
};

template <int... Lanes>
constexpr std::uint64_t pack_lanes() {
  std::uint64_t bits = 0;
  int shift = -4;
  ((bits |= static_cast<std::uint64_t>(Lanes) << (shift += 4)), ...);
  return bits;
}

}  // namespace detail

/// A `T` on the device. It behaves as a `T`: a copy is a snapshot, and assignment works in branches and
/// loops.
template <class T>
class Val {
  static_assert(detail::Numeric<T>, "kiln: a Val holds a number, a half or a Vec");
  using Lane = detail::Lane<T>;
  static constexpr int lanes = detail::lanes_of<T>;

 public:
  using value_type = T;

  /// Zero.
  constexpr Val() : value_(detail::type_of<T>, 0) {}

  // NOLINTBEGIN(google-explicit-constructor, performance-noexcept-move-constructor): it converts as a T does
  constexpr Val(const Val& other) : value_(other.value_, detail::Op::copy) {}
  constexpr Val(Val&& other) : value_(other.value_, detail::Op::move) {}

  /// From a host number, or from a value that converts without narrowing. A scalar fills every lane.
  template <detail::Converts<T> X>
    requires(!std::same_as<X, Val>)
  constexpr Val(const X& x) : value_(convert(detail::fitting<Lane>(x))) {}

  /// `Val<T>(x)` narrows, as `T(x)` does.
  template <detail::Casts<T> X>
    requires(!detail::Converts<X, T>)
  constexpr explicit Val(const X& x) : value_(convert(x)) {}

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
      : value_(join(Val<detail::WithLanes<Lane, detail::lanes_of<detail::Plain<X>>>>::implicitly(parts)...)) {
  }
  // NOLINTEND(google-explicit-constructor, performance-noexcept-move-constructor)

  template <class... Arguments>
  constexpr Val(detail::Raw /*tag*/, Arguments&&... arguments)
      : value_(static_cast<Arguments&&>(arguments)...) {}

  template <class X>
  constexpr Val(detail::Cast /*tag*/, const X& x) : value_(convert(x)) {}

  constexpr ~Val() = default;

  constexpr Val& operator=(const Val& other) & {  // NOLINT(cert-oop54-cpp): Value records it like any other
    value_.assign(other.value_);
    return *this;
  }

  template <class X = void>
  constexpr void operator=(const Val& /*other*/) const& {  // NOLINT(misc-unconventional-assign-operator)
    static_assert(
        detail::never<X>,
        "kiln: this is read-only; drop the const from the parameter or the variable to write to it");
  }

  template <class X = void>
  constexpr explicit operator bool() const {
    static_assert(detail::never<X>,
                  "kiln: a traced value is not known while recording; use k.if_, k.while_ or select instead "
                  "of if, while or ?:");
    return false;
  }

  /// A lane, by a host or a traced index.
  template <detail::Operand I>
    requires detail::Vector<T>
  constexpr decltype(auto) operator[](const I& index) {
    if constexpr (detail::Boolean<T>) {
      return Val<bool>(detail::Cast{}, detail::compute<Vec<int, lanes>>(detail::Op::bit_cast, *this)[index]);
    } else {
      return lane(index);
    }
  }

  template <detail::Operand I>
    requires detail::Vector<T>
  constexpr decltype(auto) operator[](const I& index) const {
    if constexpr (detail::Boolean<T>) {
      return Val(*this)[index];
    } else {
      return std::as_const(lane(index));
    }
  }

  /// The given lanes, in that order: `v.swizzle<2, 1, 0>()`. It can be assigned to if no lane repeats.
  template <int... Lanes>
  constexpr auto& swizzle() {
    if constexpr (((1U << Lanes) | ...) == ((1U << Lanes) + ...)) {
      return part<Lanes...>();
    } else {
      return std::as_const(part<Lanes...>());
    }
  }

  template <int... Lanes>
  constexpr const auto& swizzle() const {
    return part<Lanes...>();
  }

  // clang-format off
  constexpr auto& x() { return part<0>(); }
  constexpr auto& y() { return part<1>(); }
  constexpr auto& z() { return part<2>(); }
  constexpr auto& w() { return part<3>(); }
  constexpr const auto& x() const { return part<0>(); }
  constexpr const auto& y() const { return part<1>(); }
  constexpr const auto& z() const { return part<2>(); }
  constexpr const auto& w() const { return part<3>(); }
  // clang-format on

 private:
  friend detail::Access;
  template <class>
  friend class Val;

  template <class X>
  static constexpr Val implicitly(const X& x) {
    return x;
  }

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
      using Bits = Vec<int, lanes>;  // A true lane has all bits set.
      return convert(detail::compute<Bits>(Op::negate, detail::compute<Bits>(Op::bit_cast, x)));
    } else {
      return {{Op::cast, detail::type_of<T>}, {&x.value_}};
    }
  }

  template <int... Lanes>
  constexpr auto& part() const {
    static_assert(
        detail::Vector<T> && !detail::Boolean<T> && ((Lanes >= 0 && Lanes < lanes) && ...),
        "kiln: this value has no such lane; lanes count from 0, and only vectors of numbers have them");
    using Part = detail::WithLanes<Lane, sizeof...(Lanes)>;
    return detail::make_place<Part>({.op = detail::Op::lanes, .bits = detail::pack_lanes<Lanes...>()},
                                    {&value_});
  }

  template <class I>
  constexpr Val<Lane>& lane(const I& index) const {
    using detail::Op;
    if constexpr (detail::Host<I> && std::integral<detail::Plain<I>>) {
      const std::uint64_t bits = detail::bits_of(static_cast<detail::Plain<I>>(index));
      if (bits >= lanes) detail::refuse("the vector has no such lane: lanes count from 0");
      return detail::make_place<Lane>({.op = Op::lanes, .bits = bits}, {&value_});
    } else {
      detail::Recorder& recorder = detail::Value::need_recorder({&value_});
      const Op whole = recorder.graph()[value_.refer(recorder)].op;
      if (whole == Op::lanes) detail::refuse("a swizzle takes no traced subscript: copy it to a value first");
      return detail::Index(index).into<Lane>(Op::lane_at, &value_);
    }
  }

  detail::Value value_;
};

/// `x` under a name of its own in the emitted source.
template <class T>
constexpr Val<T> named(std::string_view name, const Val<T>& x) {
  const detail::Value& value = *detail::Access::of(x);
  detail::Recorder* const recorder = detail::Value::find_recorder({&value});
  return {detail::Raw{}, value, detail::Op::copy, recorder != nullptr ? recorder->keep_name(name) : nullptr};
}

}  // namespace kiln
