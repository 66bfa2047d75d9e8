// Splits an expression that has more arguments than one kernel may take.
#pragma once

#include "array/term_node.hpp"

namespace kiln::detail::lazy {

/// The bytes of arguments that terms may take in one launch. The rest is for the kernel's own.
std::size_t argument_budget(const Queue& queue);

/// `term`, or if its arguments take more than `budget` bytes, an equal one that reads parts of it from new
/// arrays. Those are computed now, on `queue`.
Term within_budget(const Term& term, const Queue& queue, std::size_t budget);

}  // namespace kiln::detail::lazy
