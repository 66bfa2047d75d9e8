// Asks the driver about a hand-written kernel, of which Kiln knows only what its user has declared.
#pragma once

#include "runtime/programs/build.hpp"

namespace kiln::detail {

/// Throws a `UsageError` unless `program`, which was built from source, has the kernel `generated.entry`.
void require_entry(cl_program program, const Generated& generated);

/// Throws a `UsageError` unless the kernel, which was built from source with `flags`, has the declared
/// signature.
void check_with_driver(cl_context context, const Device& device, cl_kernel kernel, const Generated& generated,
                       const std::string& flags);

}  // namespace kiln::detail
