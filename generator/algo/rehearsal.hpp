#pragma once

#include <kiln/ir/function_ref.hpp>
#include <kiln/tune/candidate.hpp>

namespace kiln::detail::algo {

/// The launches that `work` makes through `Call`s on `queue`, which are not run. So the tuner tries an
/// algorithm's own host code. Nothing else may use the queue meanwhile, and the search needs `expected`,
/// since the arrays' element types are not kept.
Candidate rehearse(const Queue& queue, FunctionRef<void()> work);

}  // namespace kiln::detail::algo
