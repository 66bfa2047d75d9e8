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
  construct,  // four lanes, or one for all; or the parts of a record
  swizzle,    // vector; bits: which one
  lane,       // vector, index; or vector, and the index in bits
  part,       // record, and for an array the index; bits: the field
  element,    // pointer, index
  advance,    // pointer, count
  vload,      // pointer
  sequence,   // statements, then the value
  call,       // argument, the function's body as a sequence; bits: its parameter's slot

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
  return_,  // in a function, its result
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

constexpr Type pointer_to(const Type& type, Space space) {
  return {.scalar = type.scalar,
          .lanes = type.lanes,
          .pointer = true,
          .space = space,
          .structure = type.structure};
}

constexpr Type pointee(const Type& type) {
  return {.scalar = type.scalar, .lanes = type.lanes, .structure = type.structure};
}

}  // namespace fuzz
