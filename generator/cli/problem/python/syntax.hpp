// The syntax tree of a Python expression.
#pragma once

#include <string_view>

#include "cli/problem/python/functions.hpp"

namespace kiln::cli::python {

/// A run of operators that apply from left to right is one node, so only nesting makes a tree deep.
struct Node {
  enum class Kind : std::uint8_t {
    constant,
    name,           ///< Until it is bound as a constant or as one of the next two.
    variable,       ///< The caller's, by its `index`.
    local,          ///< A comprehension's, by its `index` among those in scope.
    operations,     ///< From left to right; each operand but the first has its `op`.
    comparisons,    ///< Likewise, but each compares two neighbours.
    all_of,         ///< `and`
    any_of,         ///< `or`
    negation,       ///< `not`
    inversion,      ///< `~`
    sign,           ///< Its operand times `value`, which is 1 or -1.
    conditional,    ///< The value if true, the condition, and the value if false.
    sequence,       ///< Of the same kind as `value`.
    comprehension,  ///< The item, and then clauses, which are loops or conditions.
    loop,           ///< `for name in` its operand.
    call
  };

  Kind kind = Kind::constant;
  std::size_t at = 0;  ///< Its offset in the text.
  std::vector<Node> operands{};
  Value value{};
  std::string name{};
  std::size_t index = 0;
  const Function* function = nullptr;
  Operator op = Operator::add;  ///< What joins it to the operand before it.
  std::size_t op_at = 0;
};

/// What is wrong at an offset in the text.
struct Fault {
  std::size_t at = 0;
  std::string cause;
};

/// Throws a `Fault` for anything but the supported subset of Python, or if it is too long or too deep.
Node parse(std::string_view text);

}  // namespace kiln::cli::python
