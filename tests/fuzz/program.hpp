#pragma once

#include <kiln/ir/type.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace fuzz {

using kiln::Space;
using kiln::detail::Scalar;
using kiln::detail::Type;

/// What a node of a random program does. The comments give its operands, then what its `bits` hold.
enum class Op : std::uint8_t {
  constant,  // bits: the value
  variable,  // bits: its slot
  memory,    // bits: which of two parameters points to it
  array,
  negate,
  bit_not,
  logical_not,
  abs,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  min,
  less,
  less_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  select,
  lazy_select,  // as `select`, with its sides in lambdas
  cast,
  bit_cast,
  any,
  construct,  // four lanes, or one for all
  swizzle,    // vector; bits: which one
  lane,       // vector, index; or vector, and the index in bits
  element,    // pointer, index
  advance,    // pointer, count
  vload,      // pointer
  sequence,   // statements, then the value
  call,       // argument, the function's body; bits: its parameter's slot

  block,
  declare,  // value; bits: the slot. So for the next four.
  declare_move,
  declare_named,
  declare_var,
  declare_reference,
  assign,          // place, value
  update,          // place, value; bits: the Op of a compound assignment
  swap,            // place, place
  assign_swizzle,  // place, vector
  vstore,          // pointer, vector
  if_,             // condition, block, and perhaps another
  range,           // begin, end, step, block; bits: the counter's slot
  while_,          // condition, block
  break_,
  continue_,
  return_,
};

struct Node;
using Tree = std::shared_ptr<const Node>;

struct Node {
  Op op;
  Type type;
  std::vector<Tree> operands;
  std::uint64_t bits;

  const Node& operator[](std::size_t index) const { return *operands.at(index); }
};

/// The tree as indented text.
std::string to_string(const Node& node, int depth = 0);

/// Every vector has this many lanes.
inline constexpr int lanes = 4;

/// Programs compute on this many elements of an array. In global memory, the rest of a region takes results.
inline constexpr std::size_t array_size = 8;
inline constexpr std::size_t region_size = 32;

/// A work-item's global memory has one region for each type.
inline constexpr std::size_t region_bytes = region_size * lanes * sizeof(double);
inline constexpr std::size_t region_count = 2 * static_cast<std::size_t>(Scalar::f64);
inline constexpr std::size_t item_bytes = region_count * region_bytes;

constexpr std::size_t region_of(const Type& type) {
  return 2 * (static_cast<std::size_t>(type.scalar) - 1) + (type.lanes > 1 ? 1 : 0);
}

constexpr Scalar scalar_in(std::size_t region) { return static_cast<Scalar>(region / 2 + 1); }

constexpr Type pointer_to(const Type& type, Space space) {
  return {.scalar = type.scalar, .lanes = type.lanes, .pointer = true, .space = space};
}

}  // namespace fuzz
