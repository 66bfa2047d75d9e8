// Compares addresses in a way that GCC accepts in constant expressions.
#pragma once

#include <type_traits>

namespace kiln::detail {

/// `a == b`, for pointers that may be to inline variables. Under -fsanitize=undefined GCC allows for those
/// being null, and so can tell in a constant expression only that one equals itself.
constexpr bool same_address(const void* a, const void* b) {
#ifndef __clang__
  if (std::is_constant_evaluated()) return __builtin_constant_p(a == b) && a == b;
#endif
  return a == b;
}

}  // namespace kiln::detail
