// Which host types a kernel can hold, and how each looks on the device.
#pragma once

#include <array>
#include <boost/hana/accessors.hpp>
#include <boost/hana/at.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/length.hpp>
#include <boost/hana/second.hpp>
#include <type_traits>
#include <utility>

#include <kiln/lang/traits.hpp>

namespace kiln {
namespace detail {

/// The device's view of a host type, as the member `type`. It is empty for a type that no kernel can hold.
template <class T>
struct DeviceLayout {};

template <class T>
inline constexpr Type type_of = DeviceLayout<T>::type;

}  // namespace detail

/// What memory can hold: numbers, `Vec`s, enums, `std::complex`, `std::array` and reflected structs.
template <class T>
concept Storable = requires { detail::DeviceLayout<T>::type; } && !(detail::Boolean<T> && detail::Vector<T>);

namespace detail {

template <Numeric T>
struct DeviceLayout<T> {
  static constexpr Type type{scalar_of<Lane<T>>(), lanes_of<T>};
};

template <class T>
concept Enumeration = std::is_enum_v<T>;

template <Enumeration T>
struct DeviceLayout<T> : DeviceLayout<std::underlying_type_t<T>> {};

/// `std::complex`, told by its shape since its header is slow to compile.
template <class T>
concept Complex =
    std::floating_point<typename T::value_type> && sizeof(T) == 2 * sizeof(typename T::value_type) &&
    std::is_trivially_copyable_v<T> && !boost::hana::Struct<T>::value && requires(T z) {
      z.real(z.imag());
      T(z.real(), z.imag());
    };

template <Complex T>
struct DeviceLayout<T> : DeviceLayout<Vec<typename T::value_type, 2>> {};

template <Storable T, std::size_t N>
  requires(N > 0)
struct DeviceLayout<std::array<T, N>> {
  static constexpr Field element{"at", type_of<T>};
  static constexpr StructType structure{"", &element, 1, N, N * sizeof(T), alignof(T)};
  static constexpr Type type{.scalar = Scalar::struct_, .structure = &structure};
};

template <class T>
struct FieldType : std::type_identity<T> {};
template <class T, std::size_t N>
struct FieldType<T[N]> : std::type_identity<std::array<typename FieldType<T>::type, N>> {};

/// A field's type in a kernel, where a built-in array is a `std::array`.
template <class T>
using FieldOf = typename FieldType<std::remove_cvref_t<T>>::type;

template <class T>
concept Reflected = std::is_class_v<T> && !std::is_const_v<T> && boost::hana::Struct<T>::value;

/// Set by `KILN_STRUCT`.
template <class T>
inline constexpr const char* struct_name = "record";

/// The offset of the field that `get` returns. `offsetof` would need the field's spelling.
template <class T, class Get>
constexpr std::size_t offset_of(Get get) {
  union Storage {
    unsigned char bytes[sizeof(T)];
    T object;
    constexpr Storage() : bytes{} {}
  } storage;
  const void* const field = &get(storage.object);
  std::size_t offset = 0;
  while (field != &storage.bytes[offset]) ++offset;
  return offset;
}

template <Reflected T, std::size_t Index>
struct Member {
  static constexpr auto accessor = boost::hana::at_c<Index>(boost::hana::accessors<T>());
  static constexpr auto get = boost::hana::second(accessor);
  using Type = FieldOf<decltype(get(std::declval<T&>()))>;
  static_assert(Storable<Type>,
                "kiln: a field of this struct is no number, Vec, enum, complex, array or reflected struct; "
                "reflect it with KILN_STRUCT, or leave it out");

  static constexpr Field field() {
    return {boost::hana::first(accessor).c_str(), type_of<Type>, offset_of<T>(get)};
  }
};

template <Reflected T>
using MemberIndices =
    std::make_index_sequence<decltype(boost::hana::length(boost::hana::accessors<T>()))::value>;

template <Reflected T>
struct DeviceLayout<T> {
  static_assert(std::is_trivially_copyable_v<T>,
                "kiln: a struct is copied to the device as bytes; make it trivially copyable");
  static constexpr auto fields = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array<Field, sizeof...(I)>{Member<T, I>::field()...};
  }(MemberIndices<T>());
  static constexpr StructType structure{struct_name<T>, fields.data(), fields.size(), 0,
                                        sizeof(T),      alignof(T)};
  static constexpr Type type{.scalar = Scalar::struct_, .structure = &structure};
};

}  // namespace detail
}  // namespace kiln
