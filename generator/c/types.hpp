// What the C functions know of a `KilnType`.
#pragma once

#include <kiln/runtime/queue.hpp>

#include <array>
#include <cstddef>
#include <span>

#include "c/status.hpp"
#include "runtime/text.hpp"

namespace kiln::detail::c {

/// The size of an element of a valid type, other than those for products alone.
inline std::size_t bytes_of(int type) {
  if (type == KILN_BFLOAT16) return 2;
  constexpr std::array<std::size_t, 13> bytes{1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 8, 16};
  return bytes.at(static_cast<std::size_t>(type - KILN_INT8));
}

/// Throws a `FeatureError` if the device cannot compute in the type.
inline void require_arithmetic(const Queue& queue, int type) {
  if ((type == KILN_DOUBLE || type == KILN_COMPLEX_DOUBLE) && !queue.target().fp64) {
    throw FeatureError(join("argument 'type' asks for double, which ", device_text(queue.device()),
                            " lacks; use float or another device"));
  }
}

/// Throws unless the type is one for which scans and reductions are compiled, and the device has it.
inline void require_summable(const Queue& queue, int type, bool allows_complex) {
  static constexpr Choice types[] = {KILN_CHOICE(KILN_INT32),         KILN_CHOICE(KILN_UINT32),
                                     KILN_CHOICE(KILN_INT64),         KILN_CHOICE(KILN_UINT64),
                                     KILN_CHOICE(KILN_FLOAT),         KILN_CHOICE(KILN_DOUBLE),
                                     KILN_CHOICE(KILN_COMPLEX_FLOAT), KILN_CHOICE(KILN_COMPLEX_DOUBLE)};
  require_one_of("type", type, std::span(types).first(allows_complex ? 8 : 6));
  require_arithmetic(queue, type);
}

}  // namespace kiln::detail::c
