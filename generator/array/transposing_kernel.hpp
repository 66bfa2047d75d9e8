#pragma once

#include "array/schedule.hpp"

namespace kiln::detail::lazy {

/// If some of a finished schedule's loads run across the dimension `row`, in which its target's elements are
/// closest, launches a kernel that turns them in local memory. Returns whether it did.
bool try_launch_transposing(Call& call, const Schedule& schedule, std::size_t row);

}  // namespace kiln::detail::lazy
