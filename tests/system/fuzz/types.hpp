#pragma once

#include <kiln/lang/types.hpp>

#include "program.hpp"
#include "records.hpp"

#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace fuzz {

using kiln::half;
using kiln::detail::Lane;

template <class T>
using Four = kiln::Vec<T, lanes>;

/// Stands for a `T*` on the host and a `kiln::Pointer` on the device.
template <class T, Space Where = Space::global>
struct Ptr {
  using Element = T;
  static constexpr Space space = Where;
};

template <class T>
inline constexpr Type type_of = kiln::detail::type_of<T>;

template <class T, Space Where>
inline constexpr Type type_of<Ptr<T, Where>> = pointer_to(type_of<T>, Where);

template <class T>
using Tag = std::type_identity<T>;

/// A set of types that programs use. Each member costs compile time, so vectors and pointers are a sample.
template <class... T>
struct Types {
  template <class... U>
  using With = Types<T..., U...>;
  template <class Others>
  using Before = typename Others::template With<T...>;
  using Pointers = Types<Ptr<T>...>;

  static std::vector<Type> list() { return {type_of<T>...}; }

  static bool has(const Type& type) { return ((type == type_of<T>) || ...); }

  /// Calls `action` with the tag of the member that `type` describes.
  template <class Action>
  static void visit(const Type& type, const Action& action) {
    if (!((type == type_of<T> && (action(Tag<T>()), true)) || ...)) {
      throw std::logic_error("the generator made an operation on a type that the interpreter lacks");
    }
  }
};

using Counters = Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>;
using Scalars =
    Counters::With<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, half, float, double>;
using VectorLanes = Types<std::uint8_t, std::int32_t, std::uint64_t, half, float>;
using Vectors = Types<Four<std::uint8_t>, Four<std::int32_t>, Four<std::uint64_t>, Four<half>, Four<float>>;
using VectorsAndMask = Vectors::With<Four<bool>>;
using Storables = Scalars::Before<Vectors>;
using Values = Storables::With<Four<bool>>;
using Records = Types<Inner, Pair, Outer>;
using Objects = Values::Before<Records>;
using InMemory = Storables::Before<Records>;
using Results = Records::With<bool, std::uint8_t, std::int32_t, std::uint64_t, half, float, Four<float>>;
using Arrays =
    Types<Ptr<std::int32_t, Space::local>, Ptr<Four<float>, Space::local>, Ptr<std::int32_t, Space::private_>,
          Ptr<half, Space::private_>, Ptr<Outer, Space::private_>, Ptr<Four<std::uint8_t>, Space::private_>>;
using Pointers = Arrays::Before<InMemory::Pointers>;
using Everything = Objects::Before<Pointers>;

/// The types of a record's fields or items.
inline std::vector<Type> parts_of(const Type& type) {
  if (type == type_of<Inner>) return Types<std::int32_t, Four<std::uint8_t>>::list();
  return type == type_of<Pair> ? Types<Inner, Inner>::list() : Types<Inner, Pair, std::uint64_t>::list();
}

/// A work-item's global memory has a region for each number, each vector and each record.
inline constexpr std::size_t region_bytes = region_size * sizeof(Outer);
inline constexpr std::size_t numeric_regions = 2 * static_cast<std::size_t>(Scalar::f64);
inline constexpr std::size_t region_count = numeric_regions + 3;
inline constexpr std::size_t item_bytes = region_count * region_bytes;

constexpr std::size_t region_of(const Type& type) {
  if (type.structure == nullptr)
    return 2 * (static_cast<std::size_t>(type.scalar) - 1) + (type.lanes > 1 ? 1 : 0);
  if (pointee(type) == type_of<Inner>) return numeric_regions;
  return numeric_regions + (pointee(type) == type_of<Pair> ? 1 : 2);
}

constexpr Scalar scalar_in(std::size_t region) {
  return region < numeric_regions ? static_cast<Scalar>(region / 2 + 1) : Scalar::u64;
}

/// The type of `x + x`.
constexpr Type promoted(const Type& type) {
  return type.lanes == 1 && type.scalar < Scalar::i32 ? Type{Scalar::i32} : type;
}

/// Whether programs use `bit_cast` between the two.
constexpr bool are_bit_cast(const Type& a, const Type& b) {
  using kiln::detail::bytes_of;
  return a != b && a.scalar != Scalar::boolean && b.scalar != Scalar::boolean &&
         bytes_of(a.scalar) * a.lanes == bytes_of(b.scalar) * b.lanes &&
         // Between vectors and scalars, the result depends on the device's byte order.
         a.lanes == b.lanes;
}

}  // namespace fuzz
