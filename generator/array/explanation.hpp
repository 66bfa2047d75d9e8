// Collects the text of `explain`, while statements go their usual way but launch nothing.
#pragma once

#include <kiln/algo/call.hpp>
#include <kiln/ir/function_ref.hpp>

#include <string>

#include "runtime/text.hpp"

namespace kiln::detail::lazy {

/// Whether this thread is in `explain`. If so, this adds a kernel to the text, which the caller must not
/// launch.
bool is_explained(FunctionRef<std::string()> kernel);

/// The same for the kernel of `call`, with its prologues.
bool is_explained(const Call& call, FunctionRef<std::string()> kernel);

/// Adds why there are further kernels, if this thread is in `explain`.
void explain_split(FunctionRef<std::string()> reason);

}  // namespace kiln::detail::lazy
