// Asks Clang for the signature of a hand-written kernel, where there is no driver to ask.
#pragma once

#include <kiln/emit/generated.hpp>

namespace kiln::detail {

/// Throws a `UsageError` unless the valid source has the declared signature. Returns the local size that the
/// source requires, or zeros.
std::array<std::size_t, 3> check_with_clang(const Generated& generated);

}  // namespace kiln::detail
