// `Val` of a struct or an array, and `KILN_STRUCT`.
#pragma once

#include <array>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>
#include <boost/preprocessor/cat.hpp>
#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <utility>

#include <kiln/lang/val.hpp>

/// Reflects a struct with Hana, and gives its `Val` members of the same names. Use it at global scope:
/// `KILN_STRUCT(Particle, position, mass);`
#define KILN_STRUCT(Struct, ...) \
  KILN_DETAIL_STRUCT(Struct, BOOST_PP_CAT(KilnReflected, KILN_DETAIL_COUNTER), __VA_ARGS__)

// The struct goes by an alias, since its own name would be looked up among Kiln's and Hana's first.
#define KILN_DETAIL_STRUCT(Struct, Alias, ...)                                                        \
  using Alias = Struct;                                                                               \
  BOOST_HANA_ADAPT_STRUCT(Alias, __VA_ARGS__);                                                        \
  template <>                                                                                         \
  inline constexpr const char* kiln::detail::struct_name<Alias> = ::kiln::detail::last_word(#Struct); \
  template <>                                                                                         \
  struct kiln::detail::bases::Fields<Alias> {                                                         \
    BOOST_PP_SEQ_FOR_EACH(KILN_DETAIL_FIELD, Alias, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__))            \
  }

#define KILN_DETAIL_FIELD(unused, Struct, name) \
  ::kiln::Val<::kiln::detail::FieldOf<decltype(Struct::name)>> name;  // NOLINT(bugprone-macro-parentheses)

namespace kiln {
namespace detail {

/// The identifier that ends a type's spelling, if one does.
constexpr const char* last_word(const char* spelling) {
  const char* word = spelling;
  for (; *spelling != '\0'; ++spelling) {
    if (!is_name_character(*spelling)) word = spelling + 1;
  }
  return *word != '\0' ? word : "record";
}

namespace bases {

/// The named members of a struct's `Val`. Each is the place of that field within the whole.
template <class T>
struct Fields {};

}  // namespace bases

/// The whole that is made of `parts`, in order.
template <class T, class... Parts>
constexpr Value assemble(const Parts&... parts) {
  return {{Op::construct, type_of<T>}, {Access::of(parts)...}};
}

/// The helpers of a struct's `Val`. As members of it, they could hide the user's fields.
template <Reflected T>
struct StructHelpers {
  static constexpr Node field_node(std::size_t index) {
    return {.op = Op::field, .type = DeviceLayout<T>::fields[index].type, .bits = index, .place = true};
  }

  template <std::size_t... I, class... X>
  static constexpr Value from(std::index_sequence<I...> /*indices*/, const X&... values) {
    return assemble<T>(implicitly<Val<typename Member<T, I>::Type>>(values)...);
  }

  template <std::size_t... I>
  static constexpr Value from_host(const T& host, std::index_sequence<I...> indices) {
    return from(indices, Member<T, I>::get(host)...);
  }

  template <class F>
  static constexpr Val<FieldOf<F>>& place(const Value& whole, F T::* field) {
    const std::size_t offset = offset_of<T>([&](T& object) -> F& { return object.*field; });
    const auto& fields = DeviceLayout<T>::fields;
    std::size_t index = 0;
    while (index < fields.size() && fields[index].offset != offset) ++index;
    if (index == fields.size()) refuse("this field is not reflected: list it where the struct is reflected");
    return make_place<FieldOf<F>>(field_node(index), {&whole});
  }
};

/// Calls `visit` with the place of each reflected field, in order.
template <Reflected T>
constexpr void for_each_field(Val<T>& whole, const auto& visit) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    (visit(make_place<typename Member<T, I>::Type>(StructHelpers<T>::field_node(I), {Access::of(whole)})),
     ...);
  }(MemberIndices<T>());
}

}  // namespace detail

/// A fixed-size array as a value: it is copied whole, and a traced index can reach into it.
template <Storable T, std::size_t N>
class Val<std::array<T, N>> : public detail::bases::ValBase<std::array<T, N>> {
  using Base = detail::bases::ValBase<std::array<T, N>>;

 public:
  using Base::Base;

  /// From a host or a traced value for each item.
  template <std::convertible_to<Val<T>> X>
  constexpr Val(const std::array<X, N>& items)
      : Base([&] { return from(items, std::make_index_sequence<N>()); }) {}
  template <std::convertible_to<Val<T>> X>
  constexpr Val(const X (&items)[N]) : Base([&] { return from(items, std::make_index_sequence<N>()); }) {}

  KILN_DETAIL_READ_ONLY()  ///< Does not compile: a const value is read-only.

  static constexpr std::size_t size() { return N; }  ///< The number of items.

  /// An item. A host index outside the array is refused, and checked mode checks a traced one.
  constexpr Val<T>& operator[](const detail::Index& index) {
    return index.component<T>(detail::Op::item, this->value_, N);
  }
  constexpr const Val<T>& operator[](const detail::Index& index) const {
    return index.component<T>(detail::Op::item, this->value_, N);
  }

 private:
  template <std::size_t... I>
  static constexpr detail::Value from(const auto& items, std::index_sequence<I...> /*indices*/) {
    return detail::assemble<std::array<T, N>>(detail::implicitly<Val<T>>(items[I])...);
  }
};

// A user's field may have the name of any parameter below.
KILN_DETAIL_ALLOW_SHADOWS

/// A reflected struct on the device. Its fields are `s.field` after `KILN_STRUCT`, and always `s[&T::field]`.
template <detail::Reflected T>
class Val<T> : public detail::bases::ValBase<T>, public detail::bases::Fields<T> {
  using Base = detail::bases::ValBase<T>;
  using Fields = detail::bases::Fields<T>;
  using Helpers = detail::StructHelpers<T>;
  using Indices = detail::MemberIndices<T>;
  using Named = std::conditional_t<std::is_empty_v<Fields>, std::index_sequence<>, Indices>;

  template <std::size_t I>
  using FieldVal = Val<typename detail::Member<T, I>::Type>;

 public:
  /// Zeros, a copy, or a host struct.
  constexpr Val() : Val(Named()) {}
  constexpr Val(const Val& other) : Val(Named(), static_cast<const Base&>(other)) {}
  constexpr Val(Val&& other) : Val(Named(), static_cast<Base&&>(other)) {}
  constexpr Val(const T& host) : Val(Named(), [&] { return Helpers::from_host(host, Indices()); }) {}

  /// From a value for each field, in the order in which they were reflected.
  template <class... X>
    requires(sizeof...(X) == Indices::size() && sizeof...(X) > 1 && !(std::same_as<X, detail::Raw> || ...) &&
             !(std::same_as<X, Named> || ...))
  constexpr Val(const X&... values) : Val(Named(), [&] { return Helpers::from(Indices(), values...); }) {}

  /// For Kiln's own layers.
  template <class... Arguments>
  constexpr Val(detail::Raw tag, Arguments&&... arguments)
      : Val(Named(), tag, static_cast<Arguments&&>(arguments)...) {}

  constexpr ~Val() = default;

  /// Assigns every field.
  constexpr Val& operator=(const Val& other) & {
    Base::operator=(other);
    return *this;
  }

  KILN_DETAIL_READ_ONLY()  ///< Does not compile: a const value is read-only.

  /// A field, as in `s[&T::mass]`. One that was not reflected is refused.
  template <class F>
  constexpr Val<detail::FieldOf<F>>& operator[](F T::* field) {
    return Helpers::place(Base::value_, field);
  }
  template <class F>
  constexpr const Val<detail::FieldOf<F>>& operator[](F T::* field) const {
    return Helpers::place(Base::value_, field);
  }

 private:
  template <std::size_t... I, class... Arguments>
  constexpr explicit Val(std::index_sequence<I...> /*named*/, Arguments&&... arguments)
      : Base(static_cast<Arguments&&>(arguments)...),
        Fields{FieldVal<I>(detail::Raw{}, Helpers::field_node(I), detail::Values{&this->Base::value_})...} {}
};

KILN_DETAIL_END_ALLOW

}  // namespace kiln
