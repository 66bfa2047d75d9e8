#pragma once

#include "array/schedule.hpp"

namespace kiln::detail::lazy {

/// Launches the kernel that runs a finished schedule for each element, of which there is at least one.
void launch_elementwise(Call& call, const Schedule& schedule);

}  // namespace kiln::detail::lazy
