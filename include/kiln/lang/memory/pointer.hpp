// `Pointer` in each address space, and `vload` and `vstore`.
#pragma once

#include <type_traits>

#include <kiln/lang/operators.hpp>

namespace kiln {
namespace detail {

template <class X>
concept Offset = Operand<X> && std::integral<Plain<X>>;

template <class T, Space In>
inline constexpr Type pointer_type = [] {
  Type type = type_of<std::remove_const_t<T>>;
  type.pointer = true;
  type.read_only = std::is_const_v<T> || In == Space::constant;
  type.space = In;
  return type;
}();

}  // namespace detail

/// A pointer on the device. It behaves as a `T*`: it can be copied, advanced and assigned.
template <class T, Space In>
class Pointer {
  using Op = detail::Op;
  using Updated = detail::UpdateTarget<Pointer>;

 public:
  using value_type = std::remove_const_t<T>;  ///< The type of an element.
  /// What a subscript gives. It is const if the memory is read-only.
  using reference = std::conditional_t<std::is_const_v<T> || In == Space::constant, const Val<value_type>&,
                                       Val<value_type>&>;
  static_assert(Storable<value_type>,
                "kiln: memory cannot hold this type; reflect a struct with KILN_STRUCT(Type, field, ...), "
                "and store a mask with cast<int>(mask)");

  /// A pointer converts to a pointer to const.
  template <std::same_as<value_type> U>
    requires std::is_const_v<T>
  constexpr Pointer(const Pointer<U, In>& other)
      : value_(node(Op::bit_cast), {&other.value_}), bounds_(other.bounds_) {}

  /// For Kiln's own layers: the pointer in register `id`. `bounds` is called only in checked mode, or if
  /// they are `enforced` in every mode.
  template <std::invocable MakeBounds>
  constexpr Pointer(detail::Recorder& recorder, detail::Id id, const MakeBounds& bounds,
                    bool enforced = false)
      : value_(recorder, id) {
    if (enforced || recorder.is_checked()) bounds_.reset(bounds());
  }

  /// The element itself: reading it loads, and assigning to it stores.
  constexpr reference operator[](const detail::Index& index) const {
    return index.element<value_type>(value_, bounds_);
  }

  /// As for a `T*`.
  ///@{
  friend constexpr reference operator*(detail::Located<const Pointer> p) {
    return p.value[detail::Index(0, p.where)];
  }
  constexpr std::remove_reference_t<reference>* operator->() const {
    return KILN_DETAIL_STD(addressof)((*this)[detail::Index(0, detail::Where())]);
  }
  template <detail::Offset X>
  constexpr Pointer operator+(const X& count) const {
    detail::Recorder& recorder = this->recorder();
    const detail::Id distance =
        detail::Access::of(detail::as<detail::Promoted<detail::Plain<X>>>(count))->read(recorder);
    return {recorder, recorder.add(node(Op::advance), {value_.read(recorder), distance}),
            [&] { return bounds_->advanced(recorder, distance); }, static_cast<bool>(bounds_)};
  }
  template <detail::Offset X>
  constexpr Pointer operator-(const X& count) const {
    return *this + -detail::as<std::ptrdiff_t>(count);
  }
  // nvcc stops reading a class at a friend that has an `auto` parameter.
  template <detail::Offset X>
  friend constexpr Pointer& operator+=(Updated&& p, const X& count) {
    return p.template by<Op::add>(count);
  }
  template <detail::Offset X>
  friend constexpr Pointer& operator-=(Updated&& p, const X& count) {
    return p.template by<Op::subtract>(count);
  }
  friend constexpr Pointer& operator++(Updated&& p) { return p.template by<Op::add>(1); }
  friend constexpr Pointer& operator--(Updated&& p) { return p.template by<Op::subtract>(1); }
  friend constexpr Pointer operator++(Updated&& p, int) { return p.template after<Op::add>(); }
  friend constexpr Pointer operator--(Updated&& p, int) { return p.template after<Op::subtract>(); }
  template <detail::Offset X>
  friend constexpr Pointer operator+(const X& count, const Pointer& pointer) {
    return pointer + count;
  }
  constexpr Val<std::ptrdiff_t> operator-(const Pointer& other) const {
    return detail::compute<std::ptrdiff_t>(Op::subtract, *this, other);
  }
  constexpr Val<bool> operator==(const Pointer& other) const { return compare(Op::equal, other); }
  constexpr Val<bool> operator!=(const Pointer& other) const { return compare(Op::not_equal, other); }
  constexpr Val<bool> operator<(const Pointer& other) const { return compare(Op::less, other); }
  constexpr Val<bool> operator<=(const Pointer& other) const { return compare(Op::less_equal, other); }
  constexpr Val<bool> operator>(const Pointer& other) const { return other < *this; }
  constexpr Val<bool> operator>=(const Pointer& other) const { return other <= *this; }
  ///@}

  /// The same address as a pointer to `U`. It must be aligned for a `U`.
  template <class U>
  [[nodiscard]] constexpr auto reinterpret() const {
    using Result = Pointer<std::conditional_t<std::is_const_v<T>, const U, U>, In>;
    detail::Recorder& recorder = this->recorder();
    if constexpr (!std::same_as<std::remove_const_t<U>, value_type>)
      recorder.module().punned |= detail::alias_class(detail::type_of<value_type>) |
                                  detail::alias_class(detail::type_of<std::remove_const_t<U>>);
    return Result(
        recorder, recorder.add(Result::node(Op::bit_cast), {value_.read(recorder)}),
        [&] { return bounds_->rescaled(recorder, sizeof(T), sizeof(U)); }, static_cast<bool>(bounds_));
  }

  /// `condition ? if_true : if_false`.
  friend constexpr Pointer select(const Val<bool>& condition, const Pointer& if_true, const Pointer& if_false,
                                  detail::Where where = detail::Where::current()) {
    detail::check_side(*detail::Access::of(condition), if_true.value_, where);
    detail::check_side(*detail::Access::of(condition), if_false.value_, where);
    detail::Recorder& recorder = if_true.recorder();
    const auto choose = [&](const detail::Value& a, const detail::Value& b) {
      const detail::Id first = a.read(recorder);
      return recorder.add({Op::select, recorder.graph()[first].type},
                          {detail::Access::of(condition)->read(recorder), first, b.read(recorder)});
    };
    const detail::OptionalBounds& a = if_true.bounds_;
    const detail::OptionalBounds& b = if_false.bounds_;
    return {recorder, choose(if_true.value_, if_false.value_),
            [&] {
              return detail::Bounds(recorder, choose(a->begin, b->begin), choose(a->end, b->end),
                                    choose(a->subject, b->subject));
            },
            a && b};
  }

 private:
  friend detail::Access;
  template <class, Space>
  friend class Pointer;

  constexpr Val<bool> compare(Op op, const Pointer& other) const {
    return detail::compute<bool>(op, *this, other);
  }

  static constexpr detail::Node node(Op op) { return {op, detail::pointer_type<T, In>}; }

  [[nodiscard]] constexpr detail::Recorder& recorder() const {
    return detail::Value::need_recorder({&value_});
  }

  detail::Value value_;
  detail::OptionalBounds bounds_;
};

/// A pointer to global memory, such as an array that a launch passes.
template <class T>
using Global = Pointer<T, Space::global>;
/// A pointer to constant memory, which is read-only.
template <class T>
using Constant = Pointer<T, Space::constant>;
/// A pointer to a work-group's memory, from `k.local` or sized at launch.
template <class T>
using Local = Pointer<T, Space::local>;
/// A pointer to a work-item's own memory, from `k.array`.
template <class T>
using Private = Pointer<T, Space::private_>;

namespace detail {

template <int N, class T, Space In>
constexpr Val<Vec<std::remove_const_t<T>, N>>& packed(const Pointer<T, In>& first, const Where& where) {
  Recorder& recorder = Value::need_recorder({Access::of(first)});
  recorder.locate(where);
  const Id check = Access::bounds(first) ? Access::bounds(first)->check_run(recorder, N) : 0;
  return make_place<Vec<std::remove_const_t<T>, N>>({.op = Op::packed, .bits = check}, {Access::of(first)});
}

}  // namespace detail

/// The address as an integer, for testing its alignment.
template <std::same_as<std::uint64_t> Address, class T, Space In>
constexpr Val<Address> bit_cast(const Pointer<T, In>& pointer) {
  return detail::compute<Address>(detail::Op::bit_cast, pointer);
}

/// `N` consecutive scalars as a vector. They need only a scalar's alignment, and three are not padded.
template <int N, class T, Space In>
constexpr Val<Vec<std::remove_const_t<T>, N>> vload(const Pointer<T, In>& first,
                                                    detail::Where where = detail::Where::current()) {
  return detail::packed<N>(first, where);
}

/// Stores a vector's lanes as consecutive scalars.
template <class T, int N, Space In>
  requires(In != Space::constant && Storable<Vec<T, N>>)
constexpr void vstore(const Val<Vec<T, N>>& value, const Pointer<T, In>& first,
                      detail::Where where = detail::Where::current()) {
  detail::packed<N>(first, where) = value;
}

}  // namespace kiln
