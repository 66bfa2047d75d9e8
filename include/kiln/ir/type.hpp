// `Type`, the type of a node.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kiln/ir/compiler.hpp>

namespace kiln {

/// Where the memory behind a pointer is.
enum class Space : std::uint8_t {
  private_,  ///< A work-item's own memory.
  global,    ///< The device's memory, which arrays are in.
  constant,  ///< Global memory that kernels only read.
  local,     ///< The memory that a work-group shares.
};

namespace detail {

enum class Scalar : std::uint8_t {
  none,
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f16,
  bf16,
  f32,
  f64,
  struct_,
  image
};

struct StructType;

/// The type of a value. Booleans with several lanes are a mask, and an image has its dimensions for lanes.
/// For a pointer, the other fields describe what it points to.
struct Type {
  Scalar scalar = Scalar::none;
  std::uint8_t lanes = 1;
  bool pointer = false;
  bool read_only = false;
  Space space = Space::private_;
  const StructType* structure = nullptr;

  friend constexpr bool operator==(const Type& a, const Type& b) {
    return a.scalar == b.scalar && a.lanes == b.lanes && a.pointer == b.pointer &&
           a.read_only == b.read_only && a.space == b.space &&
           (a.scalar != Scalar::struct_ || same_address(a.structure, b.structure));
  }
};

struct Field {
  const char* name = "";
  Type type;
  std::size_t offset = 0;
};

/// A host struct, or a fixed-size array as a struct of one repeated field.
struct StructType {
  const char* name = "";
  const Field* fields = nullptr;
  unsigned count = 0;
  std::size_t length = 0;  ///< Of an array, else 0.
  std::size_t size = 0;
  std::size_t alignment = 1;
};

constexpr bool is_integer(Scalar scalar) { return scalar >= Scalar::i8 && scalar <= Scalar::u64; }

constexpr bool is_floating(Scalar scalar) { return scalar >= Scalar::f16 && scalar <= Scalar::f64; }

constexpr bool is_short_float(Scalar scalar) { return scalar == Scalar::f16 || scalar == Scalar::bf16; }

/// Whether the device holds such a number as a `ushort`, and computes it as a `float`.
constexpr bool is_emulated(Scalar scalar, bool has_fp16) {
  return scalar == Scalar::bf16 || (scalar == Scalar::f16 && !has_fp16);
}

constexpr bool is_signed_integer(Scalar scalar) {
  return scalar == Scalar::i8 || scalar == Scalar::i16 || scalar == Scalar::i32 || scalar == Scalar::i64;
}

inline constexpr unsigned scalar_bytes[] = {1, 1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1, 1};  // By `Scalar`.

constexpr unsigned bytes_of(Scalar scalar) { return scalar_bytes[static_cast<unsigned>(scalar)]; }

/// The bytes that a value, or what a pointer points to, takes in memory.
constexpr std::size_t size_of(const Type& type) {
  if (type.scalar == Scalar::struct_) return type.structure->size;
  return std::size_t{bytes_of(type.scalar)} * (type.lanes == 3 ? 4U : type.lanes);
}

constexpr Scalar integer_scalar(unsigned bytes, bool is_signed) {
  const unsigned rank = bytes == 8 ? 3 : bytes / 2;
  return static_cast<Scalar>(static_cast<unsigned>(Scalar::i8) + 2 * rank + (is_signed ? 0 : 1));
}

/// C lets a compiler assume that memory is not accessed as two types whose bits here differ. Bytes and
/// vectors may alias anything, and have none.
constexpr unsigned alias_class(const Type& type) {
  if (type.lanes > 1 || type.scalar <= Scalar::u8) return 0;
  const Scalar scalar = is_integer(type.scalar) ? integer_scalar(bytes_of(type.scalar), true) : type.scalar;
  return 1U << static_cast<unsigned>(scalar);
}

constexpr bool is_mask(const Type& type) { return type.scalar == Scalar::boolean && type.lanes > 1; }

}  // namespace detail
}  // namespace kiln
