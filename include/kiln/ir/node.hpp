// `Node`, one operation of a graph, and the list of operations.
#pragma once

#include <kiln/ir/list.hpp>
#include <kiln/ir/type.hpp>

namespace kiln::detail {

/// What a node does. The comments give its operands, then what its `bits` or `text` hold.
enum class Op : std::uint8_t {
  // Leaves.
  constant,   // bits: the value, sign-extended; all zero for a type that is not a scalar
  parameter,  // name: as given
  work_item,  // bits: a WorkItem times 4, plus the dimension
  array,      // bits: the length. Its type is a pointer to the first element.

  table,    // its elements, all constant. Its type is a pointer to the first.
  sampler,  // bits: 1 if coordinates are normalized, 2 if it interpolates, and 4 times the rule for edges
  subject,  // text: what a fault report should name

  // Arithmetic on operands of one type (but for shift counts).
  negate,
  bit_not,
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
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  builtin,  // text: its name

  // Logic. The first operand guards the others.
  logical_not,
  logical_and,
  logical_or,
  select,

  // Other values.
  cast,  // bits: 1 if it is to a short float, and arithmetic goes on with its operand, a `float`
  saturate,
  bit_cast,
  construct,      // the parts of a vector or a struct, or one scalar for all lanes
  uniform,        // a value that the user says is the same in the whole work-group
  advance,        // pointer, count
  rebase,         // a pointer parameter and its offset, applied once at the top
  address,        // place
  load,           // place
  pure_assembly,  // inputs; text: PTX
  pure_invoke,    // arguments; bits: as for `invoke`
  check,          // condition, report, subject, index, length; bits: the Fault, reported if it fails
  nonzero,        // divisor, report. Reports a zero, and replaces it.
  in_bounds,      // place. Whether its indices pass their checks; only as recorded.

  // Places if `Node::place` is set, else parts of a value. As recorded, an indexed one has its check in bits.
  element,  // pointer, index
  packed,   // pointer to scalars, read or written as one vector
  lanes,    // vector; bits: four for each lane's index
  field,    // struct; bits: which
  lane_at,  // vector, index
  item,     // array, index

  // Only as recorded, where every node also is a register that `assign` can overwrite.
  copy,
  move,

  variable,  // initial value; only once resolved

  // Statements.
  assign,    // register or place, value; bits: the Op of a compound assignment, or 0
  anchor,    // a value that must be computed by here
  atomic,    // pointer, values; text: the operation
  call,      // results (see `Node::targets`), arguments; text: the function
  invoke,    // arguments; bits: 1 if it touches memory, plus twice the function's index
  print,     // arguments; text: the format
  discard,   // a value to compute for its check
  assembly,  // results, inputs; text: PTX; bits: 1 if it touches memory, plus twice the write-only results
  barrier,   // bits: a BarrierKind
  break_,
  continue_,
  return_,    // the result, if any
  loop_test,  // condition; leaves the loop unless it holds
  if_,        // condition; bits: 1 around the second run of a loop's body, which is never taken
  else_,      // bits: its `if_`
  for_,       // begin, end, step; bits: the unroll hint. The node's value is the counter.
  loop,
  end,  // closes its block
};

enum class WorkItem : std::uint8_t {
  global_id,
  local_id,
  group_id,
  global_size,
  local_size,
  num_groups,
  global_offset,
  dimensions,
};

/// What a barrier waits for and orders. A `fence` orders only one work-item's own accesses.
enum class BarrierKind : std::uint8_t { all_memory, fence, local_memory };

/// The unroll hint that asks for the whole loop.
inline constexpr std::uint64_t unroll_fully = ~std::uint64_t{0};

/// One operation. A block is the nodes between an `if_`, `else_`, `for_` or `loop` and its `end`.
struct Node {
  Op op = Op::constant;
  Type type{};
  std::uint64_t bits = 0;
  const char* text = nullptr;
  const char* name = nullptr;  ///< What the user called the value.
  bool place = false;
  std::uint16_t targets = 0;  ///< How many leading operands the statement writes.
  Id first = 0;               ///< Where the operands start in `Graph::operands`.
  Id count = 0;
  Id block = 0;   ///< The node that opened the enclosing block.
  Id end = 0;     ///< The `end` of the block that this node opens, once it is closed.
  Id origin = 0;  ///< An index into `Module::origins`.
};

constexpr Id callee_index(const Node& node) { return static_cast<Id>(node.bits / 2); }

/// Whether it is a barrier at which the group waits.
constexpr bool is_group_barrier(const Node& node) {
  return node.op == Op::barrier && node.bits != static_cast<unsigned>(BarrierKind::fence);
}

constexpr bool is_statement(Op op) { return op >= Op::assign; }

/// Whether the device does work for it. Copies are not among these, and compilers differ in which they elide.
constexpr bool is_operation(const Node& node) {
  const Op op = node.op;
  if (op == Op::assign) return node.bits != 0;
  return (op >= Op::negate && op <= Op::pure_invoke) || (op >= Op::atomic && op <= Op::assembly);
}

constexpr bool is_binary(Op op) { return op >= Op::add && op <= Op::not_equal; }
constexpr bool is_shift(Op op) { return op == Op::shift_left || op == Op::shift_right; }
constexpr bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }
constexpr bool is_guard(Op op) { return op >= Op::logical_and && op <= Op::select; }
constexpr bool is_exit(Op op) { return op >= Op::break_ && op <= Op::loop_test; }
constexpr bool is_loop(Op op) { return op == Op::for_ || op == Op::loop; }

}  // namespace kiln::detail
