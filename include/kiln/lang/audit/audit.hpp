// What a recording notes in order to refuse C++ that would mean something else on the device.
#pragma once

#include <source_location>

#include <kiln/ir/function.hpp>

namespace kiln::detail {

/// A body runs once, on the host, and its operands are computed before their operator is called.
struct Audit {
  /// A side effect whose C++ expression is still being evaluated.
  struct Effect {
    Id result = 0;  ///< The register or place that the expression goes on with.
    Id first = 0;   ///< Its first node.
    Id block = 0;
    const char* function = "";  ///< The C++ function that holds it.
  };

  /// A `k.break_()` or a `k.continue_()`.
  struct Jump {
    Id loop = 0;
    std::source_location where;
  };

  List<Effect> effects;
  List<Effect> subscripts;  ///< The traced ones in such expressions, each with its index for `result`.
  List<Jump> jumps;
  Id statements = 0;    ///< Includes those that only checked mode records.
  Id empty_block = 0;   ///< The first branch or loop whose body had none.
  Id pipeline_end = 0;  ///< The last statement of `Pipeline::run`.
  bool has_pipeline = false;
  bool is_repeating = false;  ///< Whether a loop's body is running for a second time.

  /// Returns false if this line of C++ has jumped out of this loop before.
  constexpr bool add_jump(Id loop, const std::source_location& where) {
    for (Id i = jumps.size; i-- != 0 && jumps[i].loop >= loop;) {
      const std::source_location& earlier = jumps[i].where;
      if (jumps[i].loop == loop && earlier.line() == where.line() && earlier.column() == where.column() &&
          same_text(earlier.file_name(), where.file_name())) {
        return false;
      }
    }
    jumps.push({loop, where});
    return true;
  }
};

}  // namespace kiln::detail
