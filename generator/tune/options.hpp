#pragma once

#include <kiln/tune/options.hpp>

namespace kiln::detail::tuning {

/// Throws a `UsageError` for options that make no sense.
void check_options(const Queue& queue, const TuneOptions& options);

}  // namespace kiln::detail::tuning
